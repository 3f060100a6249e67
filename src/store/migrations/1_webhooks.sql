CREATE TABLE deliveries (
  key TEXT PRIMARY KEY, -- also the key of its run
  source TEXT NOT NULL,
  id TEXT,              -- the sender's, if it gave one
  digest TEXT NOT NULL, -- of the body
  at INTEGER NOT NULL,
  reply TEXT,           -- pending, sent or failed; null where the source has no reply_url
  told_waiting INTEGER NOT NULL DEFAULT 0, -- the sender has been told that the run waits for a person
  tries INTEGER NOT NULL DEFAULT 0,
  next_try_at INTEGER NOT NULL DEFAULT 0,
  error TEXT
) STRICT;
CREATE INDEX deliveries_by_digest ON deliveries (source, digest, at);
CREATE INDEX deliveries_pending ON deliveries (next_try_at) WHERE reply = 'pending';

CREATE TABLE sessions (id TEXT PRIMARY KEY, token BLOB NOT NULL, expires_at INTEGER NOT NULL) STRICT;
