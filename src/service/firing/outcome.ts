/** What a firing's end means for its job. It is read from the journal, so any process may have brought that end about. */
import { watchedNodes } from "../../pipeline/change.ts";
import type { Entry, RunStatus } from "../../protocol/events.ts";
import { foldRun, type RunView } from "../../protocol/run_view.ts";
import { mendedPlan } from "../../schedule/mend.ts";
import type { HistoryEntry, Job } from "../../store/jobs.ts";
import { noticeDone, noticeFailed, noticeWaiting } from "./notices.ts";
import { jobsOf } from "../jobs/access.ts";
import type { Service } from "../service.ts";

const FAILURES_TO_PAUSE = 3;

export function isFinished(status: RunStatus | undefined): boolean {
  return status === "done" || status === "cancelled" || isFailure(status);
}

function isFailure(status: RunStatus | undefined): boolean {
  return status === "failed" || status === "budget";
}

/** Records how the firing's run stopped, with its notice. One that should go on is queued. Returns it if it has changed. */
export async function settle(service: Service, firing: HistoryEntry, run: string): Promise<HistoryEntry[]> {
  const { runs, journal, queue } = service.store;
  if (runs.isOwned(run) || (await journal.read(run, firing.seq)).length === 0) return [];
  const entries = await journal.read(run);
  const view = foldRun(entries);
  // An undone run cannot go on, and must not hold its job up for ever.
  const status = view.undone && !isFinished(view.status) ? "cancelled" : view.status;
  if (!isFinished(status) && !(status === "waiting" && view.approvals.size > 0)) {
    if (!await queue.has(run)) await queue.add(run);
    return [];
  }

  const jobs = jobsOf(service);
  return jobs.update(firing.job, (job) => {
    const known = jobs.entry(firing.n);
    if (!known || (known.seq ?? 0) >= view.seq) return [];
    const settled: HistoryEntry = { ...known, status, seq: view.seq };
    if (status === "waiting") noticeWaiting(service, job, settled, view);
    else if (status === "done" && known.status !== "done") succeed(service, job, settled, view, entries);
    else if (isFailure(status) && !isFailure(known.status)) fail(service, job, settled, view.stop?.error ?? "");
    return [jobs.rewrite(settled)];
  }) ?? [];
}

/** For a firing that could not be given a run, as when its folder is gone. */
export function settleUnstarted(service: Service, { job, n }: HistoryEntry, reason: string): HistoryEntry[] {
  const jobs = jobsOf(service);
  return jobs.update(job, (job) => {
    const known = jobs.entry(n);
    if (!known || known.run || known.status) return [];
    fail(service, job, known, reason);
    return [jobs.rewrite({ ...known, status: "failed", reason })];
  }) ?? [];
}

function succeed(service: Service, job: Job, firing: HistoryEntry, view: RunView, entries: Entry[]): void {
  const judged = entries.findLast((entry) => entry.type === "change.judged");
  if (job.notify === "change") firing.changed = judged?.changed ?? true;
  job.baseline = { run: view.id, digest: judged?.digest };
  job.failures = 0;

  const mended = mendedPlan(entries);
  const offers = mended !== undefined && (job.notify !== "change" || watchedNodes(mended.nodes).length > 0);
  noticeDone(service, job, firing, { view, offersPlan: offers && job.repairedRun === undefined });
  // An offer that has been shown waits for its answer. Any other lapses once the whole plan works unaided.
  if (job.proposedRun === undefined && (offers || firing.changed !== false)) {
    job.repairedRun = offers ? view.id : undefined;
  }
}

function fail(service: Service, job: Job, firing: HistoryEntry, error: string): void {
  job.failures++;
  const pauses = job.failures >= FAILURES_TO_PAUSE && !job.paused;
  if (pauses) job.paused = `Paused after ${job.failures} failures in a row.`;
  noticeFailed(service, job, firing, { error, pauses });
}
