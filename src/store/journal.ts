import type { Clock } from "../base/wait.ts";
import type { Entry, Envelope, RunEvent } from "../protocol/events.ts";
import { summaryOf } from "../protocol/run_result.ts";
import type { RunSummary } from "../protocol/run_result_schema.ts";
import { foldRun } from "../protocol/run_view.ts";
import type { Redactor } from "../secrets/redact.ts";
import type { Database } from "./database.ts";
import { RunSecrets } from "./run_secrets.ts";
import { seal, unseal, unsealIfAble } from "./seal.ts";
import { TextPacker, textsOf, unpackTexts } from "./texts.ts";

export type Stamp = Partial<Pick<Envelope, "key" | "fingerprint" | "at">>;

/** A redacted entry and its original event. Only the run's own code may use the original. */
export interface Recorded {
  entry: Entry;
  original: RunEvent;
}

/** Append-only events. Any process may append to any run. */
export interface Journal {
  /** Redacts and stores the event. Returns nothing if the run already has an event with that key. */
  append(run: string, event: RunEvent, stamp?: Stamp): Promise<Entry | undefined>;
  read(run: string, afterSeq?: number): Promise<Entry[]>;
  readOriginals(run: string, afterSeq?: number): Promise<Recorded[]>;
}

/** An event that is already redacted. */
export interface PreparedEvent extends Stamp {
  event: RunEvent;
  /** Set if redaction changed it. */
  original?: RunEvent;
}

interface EventRow {
  seq: number;
  at: number;
  key: string | null;
  fingerprint: string | null;
  event: string;
  sealed: Uint8Array | null;
  texts: string | null;
}

const READ = `SELECT seq, at, key, fingerprint, event, sealed, ${textsOf("events")} AS texts
  FROM events WHERE run_id = ? AND seq > ? ORDER BY seq`;
const NEXT = `SELECT (SELECT coalesce(max(seq), 0) + 1 FROM events WHERE run_id = ?1) AS seq,
  EXISTS (SELECT 1 FROM events WHERE run_id = ?1 AND key = ?2) AS isTaken`;
const INSERT =
  "INSERT INTO events (run_id, seq, at, key, fingerprint, event, sealed, texts) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";

export class SqliteJournal implements Journal {
  readonly secrets: RunSecrets;

  constructor(
    private readonly database: Database,
    readonly options: { redactor: Redactor; clock: Clock; keyPath: string },
  ) {
    this.secrets = new RunSecrets(database, options);
  }

  append(run: string, event: RunEvent, stamp?: Stamp): Promise<Entry | undefined> {
    const { database, secrets } = this;
    // One transaction, so that no other process finds a secret between the redaction and the insertion.
    const insert = (): Entry | undefined =>
      database.transaction(() => this.insert(run, this.prepare(event, stamp, secrets.redactorOf(run))));
    return Promise.try(() => precedesSideEffect(event) ? database.durably(insert) : insert());
  }

  prepare(original: RunEvent, stamp?: Stamp, redactor = this.options.redactor): PreparedEvent {
    const event = redactor.value(original);
    return { ...stamp, event, original: event === original ? undefined : original };
  }

  insert(
    run: string,
    { key, fingerprint, at = this.options.clock.now(), ...prepared }: PreparedEvent,
  ): Entry | undefined {
    const { database } = this;
    return database.transaction(() => {
      const { seq, isTaken } = database.get<{ seq: number; isTaken: number }>(NEXT, run, key ?? null)!;
      if (isTaken) return;
      database.run(INSERT, run, seq, at, key ?? null, fingerprint ?? null, ...this.#columns(run, prepared));
      return { run, seq, at, key, fingerprint, ...prepared.event };
    });
  }

  read(run: string, afterSeq = 0): Promise<Entry[]> {
    return Promise.resolve(this.entries(run, afterSeq));
  }

  entries(run: string, afterSeq = 0): Entry[] {
    return this.#rows(run, afterSeq).map((row) => entryOf(run, row, unpackTexts(row.event, row.texts)));
  }

  readOriginals(run: string, afterSeq = 0): Promise<Recorded[]> {
    return Promise.try(() =>
      this.#rows(run, afterSeq).map((row) => {
        const event = unpackTexts<RunEvent>(row.event, row.texts);
        return { entry: entryOf(run, row, event), original: this.#originalOf(row) ?? event };
      })
    );
  }

  /** Masks, in the events that are already stored, the secrets that the run has found since. */
  redactAgain(run: string): void {
    const redactor = this.secrets.redactorOf(run);
    this.#update(run, (event, row) => {
      const masked = redactor.value(event);
      return masked === event ? undefined : { event: masked, original: this.#originalIfAble(row) ?? event };
    });
  }

  /** Changes stored events and their originals, for what must not be kept. `change` returns its input to leave it. */
  rewrite(run: string, change: (event: RunEvent) => RunEvent): void {
    this.#update(run, (event, row) => {
      const changed = change(event);
      if (changed === event) return undefined;
      const original = this.#originalIfAble(row);
      return { event: changed, original: original && change(original) };
    });
  }

  /** Only the answer is packed, since queries read the other fields. Call it in a transaction. */
  storeSummary(run: string, summary: RunSummary): void {
    const texts = new TextPacker(this.database, run);
    const packed = JSON.stringify({ ...summary, answer: JSON.parse(texts.pack(summary.answer)) });
    this.database.run("UPDATE runs SET summary = ?, texts = ? WHERE id = ?", packed, texts.ids(), run);
  }

  #columns(run: string, { event, original }: PreparedEvent): [string, Uint8Array | null, string | null] {
    const { keyPath } = this.options;
    const texts = new TextPacker(this.database, run);
    return [texts.pack(event), original ? seal(keyPath, texts.pack(original, keyPath)) : null, texts.ids()];
  }

  #originalOf({ sealed, texts }: EventRow): RunEvent | undefined {
    const { keyPath } = this.options;
    return sealed ? unpackTexts(unseal(keyPath, sealed), texts, keyPath) : undefined;
  }

  /** An original whose key is lost is of no use, and may hold what is to go. */
  #originalIfAble(row: EventRow): RunEvent | undefined {
    return row.sealed && unsealIfAble(this.options.keyPath, row.sealed) ? this.#originalOf(row) : undefined;
  }

  #update(run: string, change: (event: RunEvent, row: EventRow) => PreparedEvent | undefined): void {
    const { database } = this;
    database.transaction(() => {
      const changes = this.#rows(run, 0).flatMap((row) => {
        const changed = change(unpackTexts(row.event, row.texts), row);
        return changed ? { seq: row.seq, ...changed } : [];
      });
      if (changes.length === 0) return;
      for (const changed of changes) {
        const sql = "UPDATE events SET event = ?, sealed = ?, texts = ? WHERE run_id = ? AND seq = ?";
        database.run(sql, ...this.#columns(run, changed), run, changed.seq);
      }
      // Fingerprints and the summary were made from the text as it was.
      database.run("UPDATE events SET fingerprint = NULL WHERE run_id = ?", run);
      this.storeSummary(run, summaryOf(foldRun(this.entries(run))));
    });
  }

  #rows(run: string, afterSeq: number): EventRow[] {
    return this.database.all(READ, run, afterSeq);
  }
}

function precedesSideEffect(event: RunEvent): boolean {
  return event.type === "tool.started" ? event.sideEffect : event.type === "agent.spoke" && event.kind === "message";
}

function entryOf(run: string, row: EventRow, event: RunEvent): Entry {
  const { seq, at, key, fingerprint } = row;
  return { run, seq, at, key: key ?? undefined, fingerprint: fingerprint ?? undefined, ...event };
}
