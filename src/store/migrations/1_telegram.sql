-- `bot` is the bot's own id, since another bot numbers its updates and messages anew.

CREATE TABLE telegram_updates (
  n INTEGER PRIMARY KEY,
  bot INTEGER NOT NULL, id INTEGER NOT NULL, chat INTEGER NOT NULL, at INTEGER NOT NULL,
  sealed BLOB, -- the encrypted update, until it has been acted on
  reply TEXT,  -- redacted, until it has been sent
  UNIQUE (bot, id)
) STRICT;
CREATE INDEX telegram_updates_open ON telegram_updates (n) WHERE sealed IS NOT NULL OR reply IS NOT NULL;

CREATE TABLE telegram_messages (
  bot INTEGER NOT NULL, chat INTEGER NOT NULL,
  key TEXT NOT NULL, -- what the message is, so that a restart does not send it again
  id INTEGER NOT NULL, run_id TEXT, at INTEGER NOT NULL,
  UNIQUE (bot, chat, key)
) STRICT;
CREATE INDEX telegram_messages_by_id ON telegram_messages (bot, chat, id);

-- Runs that a chat is being told about.
CREATE TABLE telegram_follows (
  n INTEGER PRIMARY KEY AUTOINCREMENT,
  chat INTEGER NOT NULL, run_id TEXT NOT NULL,
  asked_in INTEGER, -- the user's message; without one, only the run's cards are sent
  UNIQUE (chat, run_id)
) STRICT;

-- Cards whose buttons work. A button carries the token, since an approval's id may not fit its 64 bytes.
CREATE TABLE telegram_cards (
  token TEXT PRIMARY KEY,
  chat INTEGER NOT NULL, run_id TEXT NOT NULL, approval TEXT NOT NULL,
  UNIQUE (chat, run_id, approval)
) STRICT;
