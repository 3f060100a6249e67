/** All that the Telegram bot knows, so that it can be killed at any moment and carry on. */
import { join } from "node:path";
import type { Update } from "grammy/types";
import { DAY_MS } from "../base/time.ts";
import type { Clock } from "../base/wait.ts";
import { type Database, newId, seal, unseal } from "../service/tables.ts";

export interface Received {
  /** The order of arrival. */
  n: number;
  id: number;
  at: number;
  /** It is kept until it has been acted on. */
  update?: Update;
  reply?: string;
}

export interface Follow {
  n: number;
  chat: number;
  run: string;
  /** The message that asked for the run. Without one, only its cards are sent. */
  askedIn: number | null;
  /** Changes whenever there may be something new to tell. */
  revision: string;
}

export interface OpenCard {
  token: string;
  run: string;
  approval: string;
}

/** Telegram repeats an update for a day at most. */
const UPDATE_LIFE_MS = 2 * DAY_MS;
const MESSAGE_LIFE_MS = 90 * DAY_MS;
/** The key of a row that stands for no message, and names the latest run of the conversation. */
const CONVERSATION = "conversation";
const OPEN = "(sealed IS NOT NULL OR reply IS NOT NULL)";
const CARDS = "SELECT token, run_id AS run, approval FROM telegram_cards";

export class TelegramStore {
  readonly #keyPath: string;

  constructor(private readonly database: Database, private readonly clock: Clock, home: string, readonly bot: number) {
    this.#keyPath = join(home, "journal.key");
  }

  /** An update that came before is not stored again. It is sealed, since a person may paste a secret. */
  receive(id: number, chat: number, { update, reply }: Pick<Received, "update" | "reply">): void {
    const sealed = update ? seal(this.#keyPath, JSON.stringify(update)) : null;
    const sql = "INSERT OR IGNORE INTO telegram_updates (bot, id, chat, at, sealed, reply) VALUES (?, ?, ?, ?, ?, ?)";
    this.database.run(sql, this.bot, id, chat, this.clock.now(), sealed, reply ?? null);
  }

  chatsWithUpdates(): number[] {
    const sql = `SELECT DISTINCT chat FROM telegram_updates WHERE ${OPEN} AND +bot = ?`;
    return this.database.all<{ chat: number }>(sql, this.bot).map((row) => row.chat);
  }

  /** Those that still need acting on or answering, oldest first. */
  updates(chat: number): Received[] {
    return this.database.all<{ n: number; id: number; at: number; sealed: Uint8Array | null; reply: string | null }>(
      `SELECT n, id, at, sealed, reply FROM telegram_updates WHERE ${OPEN} AND +bot = ? AND chat = ? ORDER BY n`,
      ...[this.bot, chat],
    ).map(({ n, id, at, sealed, reply }) => {
      try {
        return {
          n,
          id,
          at,
          update: sealed ? JSON.parse(unseal(this.#keyPath, sealed)) : undefined,
          reply: reply ?? undefined,
        };
      } catch {
        return { n, id, at, reply: "A message of yours could not be read after a restart. Please send it again." };
      }
    });
  }

  /** They have been acted on, and all that is left is to send `reply`, if there is one, to the first. */
  settle(ids: number[], reply?: string): void {
    const sql = "UPDATE telegram_updates SET sealed = NULL, reply = ? WHERE bot = ? AND id = ?";
    this.database.transaction(() => {
      for (const id of ids) this.database.run(sql, id === ids[0] ? reply ?? null : null, this.bot, id);
    });
  }

  messageId(chat: number, key: string): number | undefined {
    const sql = "SELECT id FROM telegram_messages WHERE bot = ? AND chat = ? AND key = ?";
    return this.database.get<{ id: number }>(sql, this.bot, chat, key)?.id;
  }

  recordMessage(chat: number, key: string, id: number, run?: string): void {
    const sql = "INSERT OR REPLACE INTO telegram_messages VALUES (?, ?, ?, ?, ?, ?)";
    this.database.run(sql, this.bot, chat, key, id, run ?? null, this.clock.now());
  }

  /** The run that a message is about or, with no `id`, the newest run that the chat has heard of. */
  runOf(chat: number, id?: number): string | undefined {
    const messages = "SELECT run_id FROM telegram_messages m JOIN runs r ON r.id = run_id WHERE bot = ? AND m.chat = ?";
    const row = id === undefined
      ? this.database.get<{ run_id: string }>(`${messages} ORDER BY r.n DESC LIMIT 1`, this.bot, chat)
      : this.database.get<{ run_id: string }>(`${messages} AND m.id = ?`, this.bot, chat, id);
    return row?.run_id;
  }

  /** The latest run of the chat's conversation. An account that was paired with another user since then has none. */
  lastInConversation(chat: number, user: string): string | undefined {
    const sql = `SELECT run_id FROM telegram_messages m JOIN runs r ON r.id = run_id
      WHERE bot = ? AND m.chat = ? AND m.key = '${CONVERSATION}' AND user_id = ?`;
    return this.database.get<{ run_id: string }>(sql, this.bot, chat, user)?.run_id;
  }

  /** Without a run, the next message begins a new conversation. */
  continueConversation(chat: number, run?: string): void {
    this.recordMessage(chat, CONVERSATION, 0, run);
  }

  follow(chat: number, run: string, askedIn?: number): void {
    const sql = `INSERT OR REPLACE INTO telegram_follows (chat, run_id, asked_in)
      VALUES (?1, ?2, coalesce(?3, (SELECT asked_in FROM telegram_follows WHERE chat = ?1 AND run_id = ?2)))`;
    this.database.run(sql, chat, run, askedIn ?? null);
  }

  /** Oldest first. */
  follows(): Follow[] {
    return this.database.all<Follow>(
      `SELECT f.n, f.chat, run_id AS run, asked_in AS askedIn,
         concat_ws('/', (SELECT max(seq) FROM events WHERE run_id = id), owner, id IN (SELECT run_id FROM queue)) AS revision
       FROM telegram_follows f JOIN runs ON id = run_id ORDER BY f.n`,
    );
  }

  /** If the run has been followed anew meanwhile, that stays. */
  unfollow({ n }: Follow): void {
    this.database.run("DELETE FROM telegram_follows WHERE n = ?", n);
  }

  cards(chat: number, run: string): OpenCard[] {
    return this.database.all(`${CARDS} WHERE chat = ? AND run_id = ?`, chat, run);
  }

  card(chat: number, token: string): OpenCard | undefined {
    return this.database.get(`${CARDS} WHERE chat = ? AND token = ?`, chat, token);
  }

  openCard(chat: number, run: string, approval: string): OpenCard {
    const token = newId();
    this.database.run("INSERT INTO telegram_cards VALUES (?, ?, ?, ?)", token, chat, run, approval);
    return { token, run, approval };
  }

  closeCard({ token }: OpenCard): void {
    this.database.run("DELETE FROM telegram_cards WHERE token = ?", token);
  }

  prune(): void {
    const now = this.clock.now();
    this.database.run(`DELETE FROM telegram_updates WHERE at < ? AND NOT ${OPEN}`, now - UPDATE_LIFE_MS);
    const unfollowed = "coalesce(run_id, '') NOT IN (SELECT run_id FROM telegram_follows)";
    const old = `at < ? AND key != '${CONVERSATION}' AND ${unfollowed}`;
    this.database.run(`DELETE FROM telegram_messages WHERE ${old}`, now - MESSAGE_LIFE_MS);
  }
}
