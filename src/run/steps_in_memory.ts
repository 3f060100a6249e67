import type { Entry, RunEvent } from "../protocol/events.ts";
import type { Journal, Recorded, Stamp } from "../store/journal.ts";
import { Steps } from "./steps.ts";

/** The journal of one run that leaves no trace. */
class MemoryJournal implements Journal {
  readonly #keys: Set<string | undefined>;

  constructor(private readonly entries: Entry[]) {
    this.#keys = new Set(entries.map((entry) => entry.key));
  }

  append(run: string, event: RunEvent, stamp: Stamp = {}): Promise<Entry | undefined> {
    if (stamp.key !== undefined && this.#keys.has(stamp.key)) return Promise.resolve(undefined);
    this.#keys.add(stamp.key);
    const entry = { ...event, key: undefined, at: 0, ...stamp, run, seq: this.entries.length + 1 };
    this.entries.push(entry);
    return Promise.resolve(entry);
  }

  read(_run: string, afterSeq = 0): Promise<Entry[]> {
    return Promise.resolve(this.entries.slice(afterSeq));
  }

  async readOriginals(run: string, afterSeq?: number): Promise<Recorded[]> {
    return (await this.read(run, afterSeq)).map(asRecorded);
  }
}

function asRecorded(entry: Entry): Recorded {
  return { entry, original: entry };
}

/** Steps that begin with `entries` and store nothing. */
export function stepsInMemory(entries: Entry[], recording?: Steps): Steps {
  return new Steps(new MemoryJournal([...entries]), entries.map(asRecorded), recording);
}
