/** What front ends read. Every answer is redacted, and true for the runs of all processes. */
import type { Entry } from "../protocol/events.ts";
import type { RunSummary } from "../protocol/run_result.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { SpendingQuery, SpendingRow } from "../store/spending.ts";
import type { Service } from "./service.ts";

export type { Grouping, SpendingRow } from "../store/spending.ts";

const POLL_MS = 100;

/** Turns an id, a unique prefix or `last` into an id. */
export function resolveRun({ store }: Service, reference: string): string {
  return store.runs.resolve(reference);
}

export function viewRun({ store }: Service, id: string): RunView {
  return store.runs.view(id);
}

export function listRuns({ store }: Service, options: { limit: number; search?: string }): RunSummary[] {
  return store.runs.list(options);
}

export function familyOf({ store }: Service, view: RunView): RunSummary[] {
  return store.runs.family(view.family);
}

export function readEntries({ store }: Service, id: string, afterSeq = 0): Promise<Entry[]> {
  store.runs.sweep();
  return store.journal.read(id, afterSeq);
}

/** All of a run's entries, and then new ones until it has no owner. */
export async function* followRun(service: Service, id: string): AsyncGenerator<Entry> {
  for (let seq = 0;;) {
    const owned = service.store.runs.isOwned(id);
    const entries = await readEntries(service, id, seq);
    yield* entries;
    seq = entries.at(-1)?.seq ?? seq;
    if (!owned) return;
    await service.clock.sleep(POLL_MS);
  }
}

export function spendingOf({ store }: Service, query: SpendingQuery): SpendingRow[] {
  return store.spending(query);
}

/** Changes whenever any process has stored something, or an owner has died. It is cheap enough to poll. */
export function revisionOf({ store }: Service): string {
  store.runs.sweep();
  return store.revision();
}
