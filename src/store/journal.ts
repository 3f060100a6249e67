import type { Redactor } from "../config/redact.ts";
import type { Entry, Envelope, RunEvent } from "../protocol/events.ts";
import type { Clock } from "../protocol/wait.ts";
import type { Database } from "./database.ts";

export type Stamp = Partial<Pick<Envelope, "key" | "fingerprint" | "at">>;

/** An entry as the run's own code needs it, beside the redacted one that everything else gets. */
export interface Recorded {
  entry: Entry;
  original: RunEvent;
}

/** Append-only events. Any process may append to any run. It is asynchronous so that a server can stand behind it. */
export interface Journal {
  /** Redacts and stores the event. Returns nothing if the run already has an event with that key. */
  append(run: string, event: RunEvent, stamp?: Stamp): Promise<Entry | undefined>;
  read(run: string, afterSeq?: number): Promise<Entry[]>;
  readOriginals(run: string, afterSeq?: number): Promise<Recorded[]>;
}

/** An event that is ready to store, so that the storing can be part of a transaction. */
export interface Draft extends Stamp {
  event: RunEvent;
  sealed?: Uint8Array;
}

interface Row {
  seq: number;
  at: number;
  key: string | null;
  fingerprint: string | null;
  event: string;
  sealed: Uint8Array | null;
}

export class SqliteJournal implements Journal {
  constructor(
    private readonly database: Database,
    readonly options: { redactor: Redactor; clock: Clock; keyPath: string },
  ) {}

  async append(run: string, event: RunEvent, stamp?: Stamp): Promise<Entry | undefined> {
    return this.insert(run, await this.draft(event, stamp));
  }

  async draft(original: RunEvent, stamp?: Stamp): Promise<Draft> {
    const event = this.options.redactor.value(original);
    if (event === original) return { ...stamp, event };
    const { seal } = await import("./seal.ts");
    return { ...stamp, event, sealed: seal(this.options.keyPath, JSON.stringify(original)) };
  }

  insert(run: string, { event, sealed, key, fingerprint, at = this.options.clock.now() }: Draft): Entry | undefined {
    const row = this.database.get<{ seq: number }>(
      `INSERT INTO events (run_id, seq, at, key, fingerprint, event, sealed)
       VALUES (?1, (SELECT coalesce(max(seq), 0) + 1 FROM events WHERE run_id = ?1), ?2, ?3, ?4, ?5, ?6)
       ON CONFLICT (run_id, key) DO NOTHING RETURNING seq`,
      run,
      at,
      key ?? null,
      fingerprint ?? null,
      JSON.stringify(event),
      sealed ?? null,
    );
    return row && { run, seq: row.seq, at, key, fingerprint, ...event };
  }

  read(run: string, afterSeq = 0): Promise<Entry[]> {
    return Promise.resolve(this.entries(run, afterSeq));
  }

  entries(run: string, afterSeq = 0): Entry[] {
    return this.#rows(run, afterSeq).map((row) => entryOf(run, row, JSON.parse(row.event)));
  }

  async readOriginals(run: string, afterSeq = 0): Promise<Recorded[]> {
    const recorded: Recorded[] = [];
    for (const row of this.#rows(run, afterSeq)) {
      const event = JSON.parse(row.event);
      const unsealed = row.sealed && (await import("./seal.ts")).unseal(this.options.keyPath, row.sealed);
      recorded.push({ entry: entryOf(run, row, event), original: unsealed ? JSON.parse(unsealed) : event });
    }
    return recorded;
  }

  #rows(run: string, afterSeq: number): Row[] {
    return this.database.all(
      "SELECT seq, at, key, fingerprint, event, sealed FROM events WHERE run_id = ? AND seq > ? ORDER BY seq",
      run,
      afterSeq,
    );
  }
}

function entryOf(run: string, row: Row, event: RunEvent): Entry {
  const { seq, at, key, fingerprint } = row;
  return { run, seq, at, key: key ?? undefined, fingerprint: fingerprint ?? undefined, ...event };
}
