CREATE TABLE runs (
  n INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  user_id TEXT NOT NULL,
  family TEXT NOT NULL,
  chat TEXT,
  delegator TEXT, -- the run whose sub-agent it is
  key TEXT UNIQUE, -- of the slot, update or delivery that started it, so that none starts two
  at INTEGER NOT NULL,
  owner TEXT,
  summary TEXT NOT NULL -- a cache of the journal, as of the last stop
) STRICT;
CREATE INDEX runs_by_user ON runs (user_id, n);
CREATE INDEX runs_by_family ON runs (family);
CREATE INDEX runs_by_chat ON runs (chat) WHERE chat IS NOT NULL;
CREATE INDEX runs_by_delegator ON runs (delegator) WHERE delegator IS NOT NULL;
CREATE INDEX runs_by_owner ON runs (owner) WHERE owner IS NOT NULL;

CREATE TABLE events (
  run_id TEXT NOT NULL REFERENCES runs (id),
  seq INTEGER NOT NULL,
  at INTEGER NOT NULL,
  key TEXT,
  fingerprint TEXT,
  event TEXT NOT NULL, -- JSON, redacted
  sealed BLOB,         -- the encrypted original, where redaction changed it
  PRIMARY KEY (run_id, seq),
  UNIQUE (run_id, key)
) STRICT;

CREATE TABLE reservations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id TEXT NOT NULL,
  owner TEXT NOT NULL,
  usd REAL NOT NULL,
  call TEXT NOT NULL -- JSON: what to charge it to if the owner dies
) STRICT;

CREATE TABLE charges (
  run_id TEXT NOT NULL, at INTEGER NOT NULL,
  day TEXT NOT NULL, user_id TEXT NOT NULL, project TEXT NOT NULL, stage TEXT NOT NULL, model TEXT NOT NULL,
  usd REAL NOT NULL, calls INTEGER NOT NULL, estimated INTEGER NOT NULL,
  input INTEGER NOT NULL, cached INTEGER NOT NULL, output INTEGER NOT NULL
) STRICT;
CREATE INDEX charges_by_run ON charges (run_id);
CREATE INDEX charges_by_time ON charges (at);

-- Sums of charges, so that caps and reports cost the same however many runs there have been.
CREATE TABLE daily_charges (
  day TEXT NOT NULL, user_id TEXT NOT NULL, project TEXT NOT NULL, stage TEXT NOT NULL, model TEXT NOT NULL,
  usd REAL NOT NULL, calls INTEGER NOT NULL, estimated INTEGER NOT NULL,
  input INTEGER NOT NULL, cached INTEGER NOT NULL, output INTEGER NOT NULL,
  PRIMARY KEY (day, user_id, project, stage, model)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER sum_charges AFTER INSERT ON charges BEGIN
  INSERT INTO daily_charges
  VALUES (new.day, new.user_id, new.project, new.stage, new.model,
          new.usd, new.calls, new.estimated, new.input, new.cached, new.output)
  ON CONFLICT DO UPDATE SET
    usd = usd + new.usd, calls = calls + new.calls, estimated = estimated + new.estimated,
    input = input + new.input, cached = cached + new.cached, output = output + new.output;
END;

CREATE TABLE workspace_leases (run_id TEXT PRIMARY KEY, path TEXT NOT NULL, owner TEXT NOT NULL) STRICT;
CREATE TABLE trusted_workspaces (user_id TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (user_id, path)) STRICT;

CREATE TABLE fixes (
  id INTEGER PRIMARY KEY,
  user_id TEXT NOT NULL, workspace TEXT NOT NULL, category TEXT NOT NULL, tool TEXT NOT NULL,
  error TEXT NOT NULL, args TEXT NOT NULL, fix TEXT NOT NULL,
  run_id TEXT NOT NULL, at INTEGER NOT NULL,
  UNIQUE (user_id, workspace, tool, error, args)
) STRICT;

CREATE TABLE queue (
  n INTEGER PRIMARY KEY AUTOINCREMENT,
  run_id TEXT NOT NULL UNIQUE,
  resume TEXT -- JSON: the options of a resume that someone asked for
) STRICT;

CREATE TABLE outbox (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,
  user_id TEXT NOT NULL,
  run_id TEXT,
  text TEXT NOT NULL,
  at INTEGER NOT NULL,
  state TEXT NOT NULL DEFAULT 'pending',
  error TEXT
) STRICT;
CREATE INDEX outbox_pending ON outbox (id) WHERE state = 'pending';

CREATE TABLE users (id TEXT PRIMARY KEY, user TEXT NOT NULL) STRICT;
CREATE TABLE platform_ids (
  platform TEXT NOT NULL, platform_id TEXT NOT NULL, user_id TEXT NOT NULL,
  PRIMARY KEY (platform, platform_id)
) STRICT;
CREATE TABLE credentials (hash TEXT PRIMARY KEY, kind TEXT NOT NULL, user_id TEXT NOT NULL, expires_at INTEGER) STRICT;
