import type { Clock } from "../protocol/wait.ts";
import type { Database } from "./database.ts";

/** Something that a user is to be told. */
export interface Notice {
  /** Adding the same key again adds nothing. */
  key: string;
  user: string;
  /** Redacted Markdown. */
  text: string;
  /** The run that it is about. Its open cards and the files that it made go along. */
  run?: string;
}

export interface Delivery {
  state: "pending" | "sent" | "failed";
  error?: string;
}

/** Delivery has a state of its own, since a job can run and its message still not arrive. */
export class Outbox {
  constructor(private readonly database: Database, private readonly clock: Clock) {}

  add({ key, user, text, run }: Notice): void {
    const sql = "INSERT OR IGNORE INTO outbox (key, user_id, run_id, text, at) VALUES (?, ?, ?, ?, ?)";
    this.database.run(sql, key, user, run ?? null, text, this.clock.now());
  }

  /** Oldest first. */
  pending(): Notice[] {
    return this.database.all<Notice & { run: string | null }>(
      "SELECT key, user_id AS user, run_id AS run, text FROM outbox WHERE state = 'pending' ORDER BY id",
    ).map((row) => ({ ...row, run: row.run ?? undefined }));
  }

  mark(key: string, { state, error }: Delivery): void {
    this.database.run("UPDATE outbox SET state = ?, error = ? WHERE key = ?", state, error ?? null, key);
  }

  /** Gives up on the notices that have been pending for longer. */
  expire(ageMs: number, error: string): void {
    const overdue = "state = 'pending' AND at < ?";
    const before = this.clock.now() - ageMs;
    // This is asked all the time, and even a write that changes nothing takes the lock.
    if (!this.database.get(`SELECT 1 FROM outbox WHERE ${overdue}`, before)) return;
    this.database.run(`UPDATE outbox SET state = 'failed', error = ? WHERE ${overdue}`, error, before);
  }

  /** The newest stays, since a tick remembers how far it has read by the ids, and they must not start again. */
  prune(ageMs: number): void {
    this.database.run(
      "DELETE FROM outbox WHERE at < ? AND id < (SELECT max(id) FROM outbox)",
      this.clock.now() - ageMs,
    );
  }

  delivery(key: string): Delivery | undefined {
    const row = this.database.get<Delivery>("SELECT state, error FROM outbox WHERE key = ?", key);
    return row && { state: row.state, error: row.error ?? undefined };
  }
}
