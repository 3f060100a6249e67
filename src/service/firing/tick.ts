/** Firing jobs in this process, for users who have no daemon. */
import { messageOf } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { HOUR_MS } from "../../protocol/time.ts";
import type { HistoryEntry } from "../../store/jobs.ts";
import { drive, type Watch } from "../drive.ts";
import { advanceJobs, followFiring } from "./firing.ts";
import { runJobNow } from "../jobs/jobs.ts";
import { findJob, jobsOf } from "../jobs/access.ts";
import { type HistoryRow, historyRowOf } from "../jobs/views.ts";
import { isActive } from "../queries.ts";
import { queuedRuns, workOn } from "../queue.ts";
import { requireRole } from "../roles.ts";
import type { Service } from "../service.ts";

const POLL_MS = 100;

interface Ticked {
  /** What it did or waited for, oldest first. */
  rows: HistoryRow[];
  /** Each undelivered notice comes with one tick only. */
  notices: string[];
  problems: string[];
}

/**
 * Runs what is due and what was interrupted, and waits for it. A firing that another process had already begun is left
 * to that process.
 */
export async function tick(service: Service, signal?: AbortSignal): Promise<Ticked> {
  requireRole(service, "owner", "Firing the jobs that are due");
  const jobs = jobsOf(service);
  jobs.noteTick(service.clock.now());
  const { entries, problems } = await advanceJobs(service);

  const firings: HistoryEntry[] = [];
  for (const firing of jobs.all().flatMap(({ id }) => jobs.latestFiring(id) ?? [])) {
    if (!firing.run) continue;
    const isLeft = !service.store.runs.isOwned(firing.run) && await service.store.queue.has(firing.run);
    if (isLeft || entries.some(({ n }) => n === firing.n)) firings.push(firing);
  }
  // The workers share one iterator, so each firing goes to one of them.
  const pending = firings.values();
  await Promise.all(Array.from({ length: service.settings.daemon.concurrency }, async () => {
    for (const firing of pending) {
      await seeThrough(service, firing, signal).catch((error) =>
        problems.push(`Run ${firing.run}: ${messageOf(error)}`)
      );
    }
  }));

  const notices = jobs.takeNotices();
  const touched = [...new Set([...entries, ...firings].map(({ n }) => n))].sort((a, b) => a - b);
  const rows = touched.flatMap((n) => jobs.entry(n) ?? []).flatMap((entry) => {
    const job = jobs.get(entry.job);
    return job ? [historyRowOf(service, job, entry)] : [];
  });
  return { rows, notices, problems };
}

/** Whether something seems to call `tick`. */
export function tickedRecently(service: Service): boolean {
  return service.clock.now() - (jobsOf(service).lastTickMs() ?? -Infinity) <= HOUR_MS;
}

/** Like `runJobNow`, but works on the firing here and returns when it stops. */
export async function runJobHere(service: Service, reference: string, watch: Watch): Promise<RunView> {
  const { runs, queue } = service.store;
  const { id: job } = findJob(service, reference);
  const run = await runJobNow(service, job);
  if (runs.acquire(run)) {
    await queue.remove(run);
    await drive(service, run, watch);
  }
  await seeThrough(service, { job, run }, watch.signal);
  return runs.view(run);
}

/** Returns once the firing has stopped and is settled, whichever process did the work. */
async function seeThrough(
  service: Service,
  { job, run }: Pick<HistoryEntry, "job" | "run">,
  signal: AbortSignal | undefined,
): Promise<void> {
  while (run && !signal?.aborted && await isActive(service, run)) {
    const queued = (await queuedRuns(service, await service.store.queue.size())).find((entry) => entry.run === run);
    if (!queued || !await workOn(service, queued, { signal })) await service.clock.sleep(POLL_MS);
  }
  await followFiring(service, job);
}
