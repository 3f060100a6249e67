/** Records the outcome of a job run. It is read from the journal, so it does not matter which process did the work. */
import { diffLines } from "diff";
import { fenced, oneLine, paragraphs } from "../../base/text.ts";
import { DAY_MS } from "../../base/time.ts";
import { describeCard } from "../../protocol/describe_card.ts";
import { nextStep } from "../../protocol/describe_entry.ts";
import type { Entry, RunStatus } from "../../protocol/events.ts";
import { isSilent } from "../../protocol/plan.ts";
import { foldRun, type RunView } from "../../protocol/run_view.ts";
import type { Service } from "../../run/run.ts";
import { jobsOf } from "../access.ts";
import { commandFor, commandToAllowHosts, withoutHostAdvice } from "../describe_job.ts";
import { isOutage, outageWaitMs } from "../outage.ts";
import { repairedPlan } from "../repaired_plan.ts";
import { type HistoryEntry, type Job, keyOf, retriesLastRun } from "../store.ts";
import { watchedNodes } from "../unchanged.ts";
import { describeSlot } from "../when/describe_when.ts";

const FAILURES_TO_PAUSE = 3;
const OUTAGE_REMINDER_MS = 7 * DAY_MS;
/** A job with no slot left is retried for this long. Later, its work may no longer be wanted. */
const LAST_RUN_RETRIED_MS = DAY_MS;
const ERROR_CHARS = 300;
const DIFF_MS = 200;

export function isFinished(status: RunStatus | undefined): boolean {
  return status === "done" || status === "cancelled" || isFailure(status);
}

function isFailure(status: RunStatus | undefined): boolean {
  return status === "failed" || status === "budget";
}

/**
 * Records how the run stopped, and adds its notice. A run that can continue is queued again. Returns the history
 * entries that changed.
 */
export async function settle(service: Service, jobRun: HistoryEntry, run: string): Promise<HistoryEntry[]> {
  const { runs, journal, queue } = service.store;
  if (runs.isOwned(run)) return [];
  const newEntries = await journal.read(run, jobRun.seq);
  if (newEntries.length === 0) return [];
  const entries = await journal.read(run);
  const view = foldRun(entries);
  // An undone run cannot continue, and must not block its job for ever.
  const status = view.undone && !isFinished(view.status) ? "cancelled" : view.status;
  const waitsForApproval = status === "waiting" && view.approvals.size > 0;
  if (!isFinished(status) && !waitsForApproval) {
    if (!queue.has(run)) queue.add(run);
    return [];
  }

  const jobs = jobsOf(service);
  return jobs.update(jobRun.job, (job) => {
    const stored = jobs.entry(jobRun.n);
    if (!stored || (stored.seq ?? 0) >= view.seq) return [];
    const settled: HistoryEntry = { ...stored, status, seq: view.seq };
    // The next job run will find these files as they are, but the user has not heard what changed in them.
    if (status !== "done" && view.files.length > 0 && job.baseline) job.baseline.digest = undefined;
    if (status === "waiting") noticeWaiting(service, job, settled, view);
    else if (status === "done" && stored.status !== "done") recordSuccess(service, job, settled, view, entries);
    else if (isFailure(status) && (!isFailure(stored.status) || retriesLastRun(job))) {
      recordFailure(service, job, settled, view.stop?.error ?? "", view.request.allowHost);
    }
    return [jobs.rewrite(settled)];
  }) ?? [];
}

function recordSuccess(service: Service, job: Job, jobRun: HistoryEntry, view: RunView, entries: Entry[]): void {
  const judged = entries.findLast((entry) => entry.type === "change.judged");
  if (job.notify === "change") jobRun.changed = judged?.changed ?? true;
  job.baseline = { run: view.id, digest: judged?.digest };
  const recovered = job.outage !== undefined;
  Object.assign(job, { failures: 0, outage: undefined });

  const repaired = repairedPlan(entries);
  const offers = repaired !== undefined && (job.notify !== "change" || watchedNodes(repaired.nodes).length > 0);
  noticeDone(service, job, jobRun, view, { recovered, offersPlan: offers && job.repairedRun === undefined });
  // An offer that has been shown stays until it is answered. Any other is dropped once the plan works unrepaired.
  const offerWasShown = job.proposedRun !== undefined;
  const ranWholePlan = jobRun.changed !== false;
  if (!offerWasShown && (offers || ranWholePlan)) job.repairedRun = offers ? view.id : undefined;
}

export function recordFailure(
  service: Service,
  job: Job,
  jobRun: HistoryEntry,
  error: string,
  allowedHosts?: string[],
): void {
  const downMs = job.outage ? service.clock.now() - job.outage.sinceMs : 0;
  const goesOn = job.nextMs !== undefined || (jobRun.run !== undefined && downMs < LAST_RUN_RETRIED_MS);
  if (goesOn && isOutage(error)) return recordOutage(service, job, jobRun, error);
  if (retriesLastRun(job)) job.outage = undefined;
  job.failures++;
  const pauses = job.failures >= FAILURES_TO_PAUSE && !job.paused;
  if (pauses) job.paused = `Paused after ${job.failures} failures in a row.`;
  const pause = pauses && `${job.paused} To go on: \`${commandFor("resume", job)}\``;
  const allow = commandToAllowHosts(job, error, allowedHosts);
  const text = paragraphs(
    `**${job.name}** failed.`,
    verbatim(withoutHostAdvice(error)),
    allow && `To allow the connection: \`${allow}\``,
    pause,
  );
  // A failure is reported under every notify rule. Otherwise it would look the same as no change.
  addNotice(service, job, jobRun, `failed/${jobRun.seq}`, text);
}

/** An error of several lines holds a program's output. As Markdown it would lose its indents, and `__init__` its name. */
function verbatim(error: string): string {
  return error.includes("\n") ? fenced(error) : error;
}

/** An outage never pauses a job. The user is told when it begins, and once a week while it lasts. */
function recordOutage(service: Service, job: Job, jobRun: HistoryEntry, error: string): void {
  const nowMs = service.clock.now();
  const { sinceMs = nowMs, toldMs = -Infinity, failures = 0 } = job.outage ?? {};
  const tells = nowMs - toldMs >= OUTAGE_REMINDER_MS;
  const retryMs = nowMs + outageWaitMs(failures + 1);
  job.outage = { sinceMs, toldMs: tells ? nowMs : toldMs, retryMs, failures: failures + 1 };
  if (!tells) return;
  const news = failures === 0
    ? "failed, because a site or a model seems to be down"
    : `has failed since ${describeSlot(sinceMs, job.zone)}`;
  const text = paragraphs(
    `**${job.name}** ${news}. It keeps trying, and will tell you when it works again.`,
    oneLine(error, ERROR_CHARS),
  );
  addNotice(service, job, jobRun, `failed/${jobRun.seq}`, text);
}

function noticeDone(
  service: Service,
  job: Job,
  jobRun: HistoryEntry,
  view: RunView,
  { recovered, offersPlan }: { recovered: boolean; offersPlan: boolean },
): void {
  // A user who was asked for approval, or told of a failure, is also told how the run ended.
  const isOwed = offersPlan || jobsOf(service).noticesOf(jobRun).length > 0;
  const silent = isSilent(view.stop?.answer);
  const hasNews = !silent && (jobRun.changed || job.notify === "always");
  if (!hasNews && !isOwed && !recovered) return;
  const offer = offersPlan &&
    `It had to be repaired. To see the repaired plan and accept it: \`${commandFor("accept", job)}\``;
  const isSame = silent || (jobRun.changed === false && !isOwed);
  const news = isSame ? "There is nothing new." : changedLines(view) || view.stop?.answer || "Done, with no output.";
  addNotice(
    service,
    job,
    jobRun,
    "done",
    paragraphs(`**${job.name}**${recovered ? " works again." : ""}`, news, offer),
  );
}

/**
 * The lines in which the answer differs from the last one, if it is a tool's output. A model's answer is not compared,
 * because the model itself says what is new.
 */
function changedLines({ planned, nodes, stop, request }: RunView): string | undefined {
  const [before, now] = [request.pinned?.unlessUnchanged?.answer, stop?.answer];
  const answering = [...nodes.values()].at(-1)?.node;
  if (before === undefined || now === undefined) return undefined;
  if (!watchedNodes(planned?.plan.nodes ?? []).some((node) => node === answering)) return undefined;

  const parts = diffLines(before && `${before}\n`, now && `${now}\n`, { timeout: DIFF_MS }) ?? [];
  const lines = parts.filter(({ added, removed }) => added || removed)
    .flatMap(({ added, value }) => value.split("\n").slice(0, -1).map((line) => `${added ? "+" : "-"} ${line}`));
  return lines.length > 0 ? ["```diff", ...lines, "```"].join("\n") : undefined;
}

function noticeWaiting(service: Service, job: Job, jobRun: HistoryEntry, view: RunView): void {
  const approvals = [...view.approvals.values()];
  const text = paragraphs(
    `**${job.name}** waits for your approval, and skips its slots until you answer.`,
    ...approvals.map((approval) => describeCard(approval, view).title),
    nextStep(view),
  );
  addNotice(service, job, jobRun, `waiting/${approvals.at(-1)?.id}`, text);
}

/** Call it in the transaction that records the cause, so that a crash cannot lose the notice. */
export function addNotice({ store }: Service, job: Job, entry: HistoryEntry, about: string, text: string): void {
  store.outbox.add({ key: keyOf(entry) + about, user: job.user, text, run: entry.run });
}
