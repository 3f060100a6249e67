/** Runs jobs in this process, for users who have no daemon. */
import { messageOf } from "../base/errors.ts";
import { HOUR_MS } from "../base/time.ts";
import { drive, type Watch } from "../lifecycle/drive.ts";
import { isActive } from "../lifecycle/queries.ts";
import { queuedRuns, workOn } from "../lifecycle/queue.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "../run/run.ts";
import { requireRole } from "../users/roles.ts";
import { findJob, jobsOf } from "./access.ts";
import { runJobNow } from "./commands.ts";
import { advanceJobRun, advanceJobs } from "./job_runs/advance.ts";
import { type HistoryRow, historyRowOf } from "./summaries.ts";

const POLL_MS = 100;

interface TickResult {
  /** The history entries that the tick wrote or waited for, oldest first. */
  rows: HistoryRow[];
  /** The undelivered notices that no earlier tick has returned. */
  notices: string[];
  problems: string[];
}

/**
 * Runs what is due and what was interrupted, and waits for it. A job run that another process had already begun is left
 * to that process.
 */
export async function tick(service: Service, signal?: AbortSignal): Promise<TickResult> {
  requireRole(service, "owner", "Running the jobs that are due");
  const jobs = jobsOf(service);
  jobs.noteTick(service.clock.now());
  const { entries, problems } = await advanceJobs(service);

  const { runs, queue } = service.store;
  const isUnclaimed = (run: string): boolean => !runs.isOwned(run) && queue.has(run);
  const jobRuns = jobs.all().flatMap(({ id }) => jobs.latestJobRun(id) ?? [])
    .filter(({ n, run }) => run && (isUnclaimed(run) || entries.some((entry) => entry.n === n)));
  // The workers share one iterator, so each job run goes to one of them.
  const pending = jobRuns.values();
  await Promise.all(Array.from({ length: service.settings.daemon.concurrency }, async () => {
    for (const { job, run } of pending) {
      await waitUntilSettled(service, job, run!, signal)
        .catch((error) => problems.push(`Run ${run}: ${messageOf(error)}`));
    }
  }));

  const notices = jobs.takeNotices();
  const touched = [...new Set([...entries, ...jobRuns].map(({ n }) => n))].sort((a, b) => a - b);
  const rows = touched.flatMap((n) => jobs.entry(n) ?? []).flatMap((entry) => {
    const job = jobs.get(entry.job);
    return job ? [historyRowOf(service, job, entry)] : [];
  });
  return { rows, notices, problems };
}

/** Whether `tick` was called in the last hour, which suggests that cron calls it. */
export function tickedRecently(service: Service): boolean {
  return service.clock.now() - (jobsOf(service).lastTickMs() ?? -Infinity) <= HOUR_MS;
}

/** Like `runJobNow`, but works on the job run here and returns when it stops. */
export async function runJobHere(service: Service, reference: string, watch: Watch): Promise<RunView> {
  const { runs, queue } = service.store;
  const { id: job } = findJob(service, reference);
  const run = await runJobNow(service, job);
  if (runs.acquire(run)) {
    queue.remove(run);
    await drive(service, run, watch);
  }
  await waitUntilSettled(service, job, run, watch.signal);
  return runs.view(run);
}

/** Returns once the job run has stopped and is settled, whichever process did the work. */
async function waitUntilSettled(service: Service, job: string, run: string, signal?: AbortSignal): Promise<void> {
  while (!signal?.aborted && isActive(service, run)) {
    const queued = queuedRuns(service, service.store.queue.size()).find((entry) => entry.run === run);
    if (!queued || !await workOn(service, queued, { signal })) await service.clock.sleep(POLL_MS);
  }
  await advanceJobRun(service, job);
}
