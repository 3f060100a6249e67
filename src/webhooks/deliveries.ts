import type { Clock } from "../base/wait.ts";
import type { Database } from "../store/database.ts";

/** For this long, the same signature with no id is taken for the sender's retry. */
const RETRY_WINDOW_MS = 5 * 60_000;

export interface WebhookDelivery {
  key: string;
  source: string;
  /** The id that the sender gave. */
  id: string | null;
  run: string;
  at: number;
  /** The state of posting the result. It is null if the source has no address for that. */
  reply: "pending" | "sent" | "failed" | null;
  tries: number;
  nextTryAt: number;
  error: string | null;
}

interface NewDelivery {
  source: string;
  id?: string;
  digest: string;
  /** A signature is of the body alone, so two signed deliveries with one digest have one signature. */
  signed: boolean;
  replies: boolean;
}

const WITH_RUNS = `SELECT d.key, source, d.id, runs.id AS run, d.at, reply, tries, next_try_at AS nextTryAt, error
  FROM deliveries d JOIN runs USING (key)`;

/** The webhooks that have come in. Each is stored before its run, so that no crash leaves a run whose result is lost. */
export class Deliveries {
  constructor(private readonly database: Database, private readonly clock: Clock) {}

  /** Returns the key for its run, which is that of the first delivery if this one repeats it. */
  add({ source, id, digest, signed, replies }: NewDelivery): string {
    const now = this.clock.now();
    const key = id !== undefined
      ? `webhook/${source}/id/${id}`
      : signed
      ? this.#recent(source, digest) ?? `webhook/${source}/body/${digest}/${now}`
      : `webhook/${source}/unsigned/${crypto.randomUUID()}`;
    this.database.run(
      "INSERT OR IGNORE INTO deliveries (key, source, id, digest, at, reply) VALUES (?, ?, ?, ?, ?, ?)",
      ...[key, source, id ?? null, digest, now, replies ? "pending" : null],
    );
    return key;
  }

  #recent(source: string, digest: string): string | undefined {
    const sql = `SELECT key FROM deliveries
      WHERE source = ?1 AND digest = ?2 AND at > ?3 AND instr(key, 'webhook/' || ?1 || '/body/') = 1`;
    return this.database.get<WebhookDelivery>(sql, source, digest, this.clock.now() - RETRY_WINDOW_MS)?.key;
  }

  /** Newest first. */
  list(limit: number): WebhookDelivery[] {
    return this.database.all(`${WITH_RUNS} ORDER BY runs.n DESC LIMIT ?`, limit);
  }

  /** Those whose run has ended, or waits for a person, and whose sender has not been told. The most overdue first. */
  awaitingReply(limit: number): WebhookDelivery[] {
    return this.database.all(
      `${WITH_RUNS} WHERE reply = 'pending' AND owner IS NULL AND runs.id NOT IN (SELECT run_id FROM queue)
         AND (summary ->> 'status' IN ('done', 'failed', 'budget', 'cancelled')
           OR summary ->> 'status' = 'waiting' AND NOT told_waiting)
         ORDER BY next_try_at LIMIT ?`,
      limit,
    );
  }

  recordTry(key: string, { reply, error, nextTryAt }: Pick<WebhookDelivery, "reply" | "error" | "nextTryAt">): void {
    const sql = "UPDATE deliveries SET reply = ?, error = ?, next_try_at = ?, tries = tries + 1 WHERE key = ?";
    this.database.run(sql, reply, error, nextTryAt, key);
  }

  /** The result is still to be posted, and gets all its tries. */
  recordToldWaiting(key: string): void {
    const sql = "UPDATE deliveries SET told_waiting = 1, error = NULL, next_try_at = 0, tries = 0 WHERE key = ?";
    this.database.run(sql, key);
  }
}
