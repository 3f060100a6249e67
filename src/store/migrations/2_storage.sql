
-- Long texts of events, summaries and notices, each stored once. See texts.ts.
CREATE TABLE texts (
  id INTEGER PRIMARY KEY,
  checksum INTEGER NOT NULL,
  body TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX texts_by_checksum ON texts (checksum);
-- The count has a table of its own, since changing it must not write the long text again.
CREATE TABLE text_uses (id INTEGER PRIMARY KEY, uses INTEGER NOT NULL) STRICT;
CREATE TRIGGER drop_unused_text AFTER UPDATE ON text_uses WHEN new.uses = 0 BEGIN
  DELETE FROM texts WHERE id = new.id;
  DELETE FROM text_uses WHERE id = new.id;
END;

ALTER TABLE events ADD COLUMN texts TEXT; -- a JSON list of the ids that the event refers to
CREATE TRIGGER add_event_texts AFTER INSERT ON events WHEN new.texts IS NOT NULL BEGIN
  INSERT INTO text_uses SELECT value, 1 FROM json_each(new.texts) WHERE true
    ON CONFLICT DO UPDATE SET uses = uses + 1;
END;
CREATE TRIGGER change_event_texts AFTER UPDATE OF texts ON events WHEN new.texts IS NOT old.texts BEGIN
  INSERT INTO text_uses SELECT value, 1 FROM json_each(new.texts) WHERE true
    ON CONFLICT DO UPDATE SET uses = uses + 1;
  UPDATE text_uses SET uses = uses - 1 WHERE id IN (SELECT value FROM json_each(old.texts));
END;
CREATE TRIGGER remove_event_texts AFTER DELETE ON events WHEN old.texts IS NOT NULL BEGIN
  UPDATE text_uses SET uses = uses - 1 WHERE id IN (SELECT value FROM json_each(old.texts));
END;

ALTER TABLE runs ADD COLUMN texts TEXT; -- a JSON list of the ids that the summary refers to
CREATE TRIGGER change_summary_texts AFTER UPDATE OF texts ON runs WHEN new.texts IS NOT old.texts BEGIN
  INSERT INTO text_uses SELECT value, 1 FROM json_each(new.texts) WHERE true
    ON CONFLICT DO UPDATE SET uses = uses + 1;
  UPDATE text_uses SET uses = uses - 1 WHERE id IN (SELECT value FROM json_each(old.texts));
END;
CREATE TRIGGER remove_summary_texts AFTER DELETE ON runs WHEN old.texts IS NOT NULL BEGIN
  UPDATE text_uses SET uses = uses - 1 WHERE id IN (SELECT value FROM json_each(old.texts));
END;

ALTER TABLE outbox ADD COLUMN texts TEXT; -- a JSON list of the ids that the notice refers to
CREATE TRIGGER add_notice_texts AFTER INSERT ON outbox WHEN new.texts IS NOT NULL BEGIN
  INSERT INTO text_uses SELECT value, 1 FROM json_each(new.texts) WHERE true
    ON CONFLICT DO UPDATE SET uses = uses + 1;
END;
CREATE TRIGGER change_notice_texts AFTER UPDATE OF texts ON outbox WHEN new.texts IS NOT old.texts BEGIN
  INSERT INTO text_uses SELECT value, 1 FROM json_each(new.texts) WHERE true
    ON CONFLICT DO UPDATE SET uses = uses + 1;
  UPDATE text_uses SET uses = uses - 1 WHERE id IN (SELECT value FROM json_each(old.texts));
END;
CREATE TRIGGER remove_notice_texts AFTER DELETE ON outbox WHEN old.texts IS NOT NULL BEGIN
  UPDATE text_uses SET uses = uses - 1 WHERE id IN (SELECT value FROM json_each(old.texts));
END;

-- The key of the job run that a charge belongs to, once that run has been pruned.
ALTER TABLE charges ADD COLUMN job_key TEXT;
