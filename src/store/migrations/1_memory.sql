
CREATE TABLE memories (
  n INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  user_id TEXT NOT NULL,
  scope TEXT NOT NULL,      -- '' for everywhere, 'project:NAME', or a folder
  secrecy INTEGER NOT NULL, -- see SECRECY in memories.ts
  kind TEXT NOT NULL,
  key TEXT NOT NULL,        -- a memory takes the place of an earlier one with its key
  text TEXT NOT NULL,
  run_id TEXT,
  fix_id INTEGER,
  at INTEGER NOT NULL,
  UNIQUE (user_id, scope, kind, key)
) STRICT;
CREATE INDEX memories_by_view ON memories (user_id, scope, secrecy, kind);

CREATE VIRTUAL TABLE memory_words USING fts5 (
  text, content = memories, content_rowid = n, tokenize = 'porter unicode61 remove_diacritics 2'
);
-- Otherwise the words of a deleted row stay in the index until its next merge.
INSERT INTO memory_words (memory_words, rank) VALUES ('secure-delete', 1);

-- A cache, with a row for each model. It repeats the columns of a view, so that the coarse pass reads one index alone.
CREATE TABLE memory_vectors (
  n INTEGER NOT NULL, model TEXT NOT NULL,
  user_id TEXT NOT NULL, scope TEXT NOT NULL, secrecy INTEGER NOT NULL, kind TEXT NOT NULL,
  code BLOB NOT NULL, vector BLOB NOT NULL,
  PRIMARY KEY (n, model)
) STRICT;
CREATE INDEX memory_codes ON memory_vectors (model, user_id, scope, secrecy, kind, code);

CREATE TRIGGER index_memory AFTER INSERT ON memories BEGIN
  INSERT INTO memory_words (rowid, text) VALUES (new.n, new.text);
END;
CREATE TRIGGER forget_memory AFTER DELETE ON memories BEGIN
  INSERT INTO memory_words (memory_words, rowid, text) VALUES ('delete', old.n, old.text);
  DELETE FROM memory_vectors WHERE n = old.n;
  DELETE FROM fixes WHERE id = old.fix_id;
END;
