
-- The secrets that runs found in credential files. They outlast the files, so that a later diff can mask them.
CREATE TABLE run_secrets (
  n INTEGER PRIMARY KEY AUTOINCREMENT,
  family TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
  sealed BLOB NOT NULL -- an encrypted list of names and values
) STRICT;
CREATE INDEX run_secrets_by_family ON run_secrets (family, n);
