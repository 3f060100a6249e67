/** What front ends read. Every answer is redacted, within the user's role, and true for the runs of all processes. */
import type { Entry } from "../protocol/events.ts";
import type { RunSummary } from "../protocol/run_result.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { RunFilter } from "../store/runs.ts";
import type { SpendingQuery, SpendingRow } from "../store/spending.ts";
import { checkAccess, scopeOf } from "../users/roles.ts";
import type { Service } from "../run/run.ts";
import { listFilesOfKilledRuns } from "./stopped_runs.ts";

export type { Grouping, SpendingRow } from "../store/spending.ts";

const POLL_MS = 100;

/** Turns an id, a unique prefix or `last` into an id. */
export function resolveRun(service: Service, reference: string): string {
  return service.store.runs.resolve(reference, scopeOf(service));
}

export function viewRun(service: Service, id: string): RunView {
  checkAccess(service, id);
  return service.store.runs.view(id);
}

export function listRuns(service: Service, filter: RunFilter): RunSummary[] {
  return service.store.runs.list({ ...filter, user: scopeOf(service) ?? filter.user });
}

/** A fork belongs to the user of its first run, so a family is seen whole or not at all. */
export function familyOf({ store }: Service, view: RunView): RunSummary[] {
  return store.runs.family(view.family);
}

export type SubAgent = RunSummary & { sub_agents: SubAgent[] };

/** `id` must be a run that the user may see. */
export function subAgentsOf(service: Service, id: string): SubAgent[] {
  return service.store.runs.children(id).map((child) => ({ ...child, sub_agents: subAgentsOf(service, child.id) }));
}

export async function readEntries(service: Service, id: string, afterSeq = 0): Promise<Entry[]> {
  checkAccess(service, id);
  service.store.runs.sweep();
  return await service.store.journal.read(id, afterSeq);
}

/** Whether more is to come without anyone's doing: a process works on the run, or it is queued. */
export function isActive({ store }: Service, id: string): boolean {
  return store.runs.isOwned(id) || store.queue.has(id);
}

/** All of a run's entries, and then new ones for as long as it is active. */
export async function* followRun(service: Service, id: string): AsyncGenerator<Entry> {
  for (let seq = 0;;) {
    const active = isActive(service, id);
    const entries = await readEntries(service, id, seq);
    yield* entries;
    seq = entries.at(-1)?.seq ?? seq;
    if (!active) return;
    await service.clock.sleep(POLL_MS);
  }
}

export function spendingOf(service: Service, query: SpendingQuery): SpendingRow[] {
  return service.store.spending({ ...query, user: scopeOf(service) ?? query.user });
}

/** Changes whenever any process has stored something, or an owner has died. It is cheap enough to poll. */
export function revisionOf(service: Service): string {
  service.store.runs.sweep();
  void listFilesOfKilledRuns(service); // The revision changes again once they are stored.
  return service.store.revision();
}
