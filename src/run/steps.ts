import type { Entry, EventOf, RunEvent, RunStatus } from "../protocol/events.ts";
import { REVISION } from "../protocol/revision.ts";
import type { StepKey } from "../protocol/keys.ts";
import { applyEntry, foldRun, type RunView } from "../protocol/run_view.ts";
import type { Journal, Recorded, Stamp } from "../store/journal.ts";

/** A replay came to a step that the recording lacks, or has with other input. */
export class Divergence extends Error {
  override name = "Divergence";

  constructor(readonly key: string, readonly kind: "missing" | "different") {
    super(kind === "missing" ? "the recording has no such step" : "the step's input differs from the recorded one");
  }
}

/**
 * The durable primitive. A step runs once, and its event is its result from then on. So resuming is running the same
 * code again, and replaying is that with the work forbidden.
 */
export class Steps {
  readonly view: RunView;
  /** Redacted, in order. */
  readonly entries: Entry[] = [];
  readonly #byKey = new Map<string, Recorded>();
  readonly #byType = new Map<RunEvent["type"], Entry[]>();
  readonly #listeners = new Set<(entry: Entry) => void>();
  /** The run's first event, with nothing redacted. */
  readonly started: EventOf<"run.started">;

  /** With a `recording`, results come from it and no work is done. */
  constructor(private readonly journal: Journal, stored: Recorded[], private readonly recording?: Steps) {
    this.view = foldRun(stored.map(({ entry }) => entry));
    this.started = stored[0]?.original as EventOf<"run.started">;
    for (const recorded of stored) this.#index(recorded);
  }

  get replaying(): boolean {
    return this.recording !== undefined;
  }

  /** Those of `entries` that have this type. */
  ofType<Type extends RunEvent["type"]>(type: Type): readonly (Entry & EventOf<Type>)[] {
    return (this.#byType.get(type) ?? []) as (Entry & EventOf<Type>)[];
  }

  /** `work` makes the event unless the run has it already. `fingerprint` digests what the work depends on. */
  async step<Type extends RunEvent["type"]>(
    key: StepKey<Type>,
    work: () => NoInfer<EventOf<Type> | Promise<EventOf<Type>>>,
    fingerprint?: string,
  ): Promise<EventOf<Type>> {
    const stored = await this.recall(key, fingerprint);
    if (stored) return stored;
    if (this.recording) throw new Divergence(key, "missing");
    await this.append(await work(), { key, fingerprint });
    // Another process may have been first, as with the answer to an approval.
    return this.taken(key) as EventOf<Type>;
  }

  /** A step's result, if it has one. A replay takes it over from the recording. */
  async recall<Type extends RunEvent["type"]>(
    key: StepKey<Type>,
    fingerprint?: string,
  ): Promise<EventOf<Type> | undefined> {
    const recorded = this.recording && !this.#byKey.has(key) && this.recording.#byKey.get(key);
    if (recorded) {
      const expected = recorded.entry.fingerprint ?? fingerprint;
      const comparable = fingerprint !== undefined && this.started.revision === REVISION;
      if (comparable && expected !== fingerprint) {
        throw new Divergence(key, "different");
      }
      await this.append(recorded.original, { key, fingerprint });
    }
    return this.taken(key);
  }

  /** The result of a step that this journal has. In a replay, that is one which the replay has come to. */
  taken<Type extends RunEvent["type"]>(key: StepKey<Type>): EventOf<Type> | undefined {
    return this.#byKey.get(key)?.original as EventOf<Type> | undefined;
  }

  /** The result of a step, even one that a replay has yet to come to. */
  peek<Type extends RunEvent["type"]>(key: StepKey<Type>): EventOf<Type> | undefined {
    return (this.recording ?? this).taken(key);
  }

  /** Whether the run stopped with `status` after this step, and the user then told it to go on. */
  resumedAfter(key: StepKey, status: RunStatus): boolean {
    const source = this.recording ?? this;
    const seq = source.#byKey.get(key)?.entry.seq ?? Infinity;
    return source.ofType("run.resumed").some((resume) => resume.from === status && resume.seq > seq);
  }

  /** The resumes that came before this step. All of them, if it is yet to be taken. */
  resumesBefore(key: StepKey | undefined): EventOf<"run.resumed">[] {
    const source = this.recording ?? this;
    const seq = key && source.#byKey.get(key)?.entry.seq || Infinity;
    return source.ofType("run.resumed").filter((resume) => resume.seq < seq);
  }

  /** Records a step whose event needs no work. A replay works it out again. Does nothing if the key is taken. */
  record<Type extends RunEvent["type"]>(key: StepKey<Type>, event: NoInfer<EventOf<Type>>): Promise<void> {
    return this.append(event, { key });
  }

  /** Does nothing if the stamp's key is taken. */
  async append(event: RunEvent, stamp?: Stamp): Promise<void> {
    const entry = await this.journal.append(this.view.id, event, stamp);
    if (entry?.seq === this.view.seq + 1) this.#take({ entry, original: event });
    else await this.sync();
  }

  /** Takes in what others have appended: answers, messages, cancellations and charges. */
  async sync(): Promise<void> {
    for (const recorded of await this.journal.readOriginals(this.view.id, this.view.seq)) {
      if (recorded.entry.seq > this.view.seq) this.#take(recorded);
    }
  }

  /** Returns a function that stops the listening. */
  listen(listener: (entry: Entry) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  #take(recorded: Recorded): void {
    this.#index(recorded);
    applyEntry(this.view, recorded.entry);
    for (const listener of this.#listeners) listener(recorded.entry);
  }

  #index(recorded: Recorded): void {
    const { entry } = recorded;
    this.entries.push(entry);
    if (entry.key !== undefined) this.#byKey.set(entry.key, recorded);
    this.#byType.getOrInsert(entry.type, []).push(entry);
  }
}
