CREATE TABLE jobs (
  id TEXT PRIMARY KEY,
  user_id TEXT NOT NULL,
  name TEXT NOT NULL,
  job TEXT NOT NULL, -- JSON
  UNIQUE (user_id, name)
) STRICT;

-- What became of each slot. Slots that met the same fate in a row share an entry.
CREATE TABLE job_history (
  n INTEGER PRIMARY KEY AUTOINCREMENT,
  job_id TEXT NOT NULL,
  outcome TEXT NOT NULL,
  entry TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX job_history_by_job ON job_history (job_id, n);
CREATE INDEX job_firings ON job_history (job_id, n) WHERE outcome = 'run';

CREATE TABLE last_tick (
  at INTEGER,
  outbox_id INTEGER NOT NULL -- ticks have shown the notices up to this one
) STRICT;
INSERT INTO last_tick VALUES (NULL, 0);
