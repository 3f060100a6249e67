import type { Clock } from "../base/wait.ts";
import type { Database } from "./database.ts";
import { TextPacker } from "./texts.ts";

/** SQL for a notice's text. A long one is stored once, in `texts`, since a job may send it again and again. */
export const NOTICE_TEXT =
  "coalesce((SELECT body ->> '$' FROM texts WHERE texts.id = outbox.texts ->> 0), outbox.text)";

/** Something that a user is to be told. */
export interface Notice {
  /** Adding the same key again adds nothing. */
  key: string;
  user: string;
  /** Redacted Markdown. */
  text: string;
  /** The run that it is about. The run's open cards and the files that it made are sent with the notice. */
  run?: string;
}

export interface DeliveryStatus {
  state: "pending" | "sent" | "failed";
  error?: string;
}

/**
 * Notices that wait for delivery. Each has its own status, because a job can succeed while its notice fails to arrive.
 */
export class Outbox {
  constructor(private readonly database: Database, private readonly clock: Clock) {}

  add({ key, user, text, run }: Notice): void {
    this.database.transaction(() => {
      if (this.database.get("SELECT 1 FROM outbox WHERE key = ?", key)) return;
      const sql = "INSERT INTO outbox (key, user_id, run_id, at, text, texts) VALUES (?, ?, ?, ?, ?, ?)";
      this.database.run(sql, key, user, run ?? null, this.clock.now(), ...this.#columns(text));
    });
  }

  /** Changes the notices about a run, for what must not be kept. Call it in a transaction. */
  rewrite(run: string, change: (text: string) => string): void {
    const sql = `SELECT id, ${NOTICE_TEXT} AS text FROM outbox WHERE run_id = ?`;
    for (const { id, text } of this.database.all<{ id: number; text: string }>(sql, run)) {
      this.database.run("UPDATE outbox SET text = ?, texts = ? WHERE id = ?", ...this.#columns(change(text)), id);
    }
  }

  #columns(text: string): [string, string | null] {
    const texts = new TextPacker(this.database);
    texts.pack(text);
    return [texts.ids() ? "" : text, texts.ids()];
  }

  /** Oldest first. */
  pending(): Notice[] {
    return this.database.all<Notice & { run: string | null }>(
      `SELECT key, user_id AS user, run_id AS run, ${NOTICE_TEXT} AS text FROM outbox WHERE state = 'pending' ORDER BY id`,
    ).map((row) => ({ ...row, run: row.run ?? undefined }));
  }

  mark(key: string, { state, error }: DeliveryStatus): void {
    this.database.run("UPDATE outbox SET state = ?, error = ? WHERE key = ?", state, error ?? null, key);
  }

  /** Marks notices as failed when they have been pending for longer than `ageMs`. */
  expire(ageMs: number, error: string): void {
    const overdue = "state = 'pending' AND at < ?";
    const before = this.clock.now() - ageMs;
    // Read first, because this is called often and even an update that changes nothing takes the write lock.
    if (!this.database.get(`SELECT 1 FROM outbox WHERE ${overdue}`, before)) return;
    this.database.run(`UPDATE outbox SET state = 'failed', error = ? WHERE ${overdue}`, error, before);
  }

  /**
   * Deletes old notices. The newest one stays so that ids are never reused, because a tick remembers the last id it
   * read.
   */
  prune(ageMs: number, { keepPending = false } = {}): void {
    this.database.run(
      `DELETE FROM outbox WHERE at < ? AND id < (SELECT max(id) FROM outbox)
       AND NOT (? AND state = 'pending' AND id > (SELECT outbox_id FROM last_tick))`,
      this.clock.now() - ageMs,
      Number(keepPending),
    );
  }
}
