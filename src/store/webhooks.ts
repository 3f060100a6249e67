import type { Clock } from "../protocol/wait.ts";
import type { Database } from "./database.ts";

/** For this long, the same body with no id is taken for the sender's retry. */
const RETRY_WINDOW_MS = 5 * 60_000;

export interface Delivery {
  key: string;
  source: string;
  /** The sender's. */
  id: string | null;
  run: string;
  at: number;
  /** How posting its result stands, where its source has an address for that. */
  reply: "pending" | "sent" | "failed" | null;
  tries: number;
  nextTryAt: number;
  error: string | null;
}

const WITH_RUNS = `SELECT d.key, source, d.id, runs.id AS run, d.at, reply, tries, next_try_at AS nextTryAt, error
  FROM deliveries d JOIN runs USING (key)`;

/** The webhooks that have come in. Each is stored before its run, so that no crash leaves a run whose result is lost. */
export class Deliveries {
  constructor(private readonly database: Database, private readonly clock: Clock) {}

  /** Returns the key for its run, which is that of the first delivery if this one repeats it. */
  add({ source, id, digest, replies }: { source: string; id?: string; digest: string; replies: boolean }): string {
    const now = this.clock.now();
    const key = id === undefined
      ? this.#recent(source, digest) ?? `webhook/${source}/body/${digest}/${now}`
      : `webhook/${source}/id/${id}`;
    this.database.run(
      "INSERT OR IGNORE INTO deliveries (key, source, id, digest, at, reply) VALUES (?, ?, ?, ?, ?, ?)",
      ...[key, source, id ?? null, digest, now, replies ? "pending" : null],
    );
    return key;
  }

  #recent(source: string, digest: string): string | undefined {
    const sql = "SELECT key FROM deliveries WHERE source = ? AND digest = ? AND at > ? AND id IS NULL";
    return this.database.get<Delivery>(sql, source, digest, this.clock.now() - RETRY_WINDOW_MS)?.key;
  }

  /** Newest first. */
  list(limit: number): Delivery[] {
    return this.database.all(`${WITH_RUNS} ORDER BY runs.n DESC LIMIT ?`, limit);
  }

  /** Those whose run has ended, or waits for a person, and whose sender has not been told. The most overdue first. */
  awaitingReply(limit: number): Delivery[] {
    return this.database.all(
      `${WITH_RUNS} WHERE reply = 'pending' AND owner IS NULL AND runs.id NOT IN (SELECT run_id FROM queue)
         AND (summary ->> 'status' IN ('done', 'failed', 'budget', 'cancelled')
           OR summary ->> 'status' = 'waiting' AND NOT told_waiting)
         ORDER BY next_try_at LIMIT ?`,
      limit,
    );
  }

  recordTry(key: string, { reply, error, nextTryAt }: Pick<Delivery, "reply" | "error" | "nextTryAt">): void {
    const sql = "UPDATE deliveries SET reply = ?, error = ?, next_try_at = ?, tries = tries + 1 WHERE key = ?";
    this.database.run(sql, reply, error, nextTryAt, key);
  }

  /** The result is still to be posted, and gets all its tries. */
  recordToldWaiting(key: string): void {
    const sql = "UPDATE deliveries SET told_waiting = 1, error = NULL, next_try_at = 0, tries = 0 WHERE key = ?";
    this.database.run(sql, key);
  }
}
