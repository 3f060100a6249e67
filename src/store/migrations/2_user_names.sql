
-- The names that users have had. One that has left config.yaml is vacant, and whoever gets it next is someone else.
CREATE TABLE user_names (name TEXT PRIMARY KEY, vacant INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO user_names (name) SELECT DISTINCT user_id FROM runs;
