/**
 * Starts the jobs that are due. A job run has three steps: its slot is claimed, its run is queued, and its outcome is
 * recorded ("settled"). Each step is one transaction, so several processes may try it at once. If one dies between two
 * steps, the next process continues.
 */
import { InputError, messageOf } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { MINUTE_MS } from "../../base/time.ts";
import { cancelRun } from "../../lifecycle/control.ts";
import { submitRun } from "../../lifecycle/queue.ts";
import { OWNER } from "../../protocol/user.ts";
import type { Service } from "../../run/run.ts";
import { actingFor, jobsOf, roleProblemOf, whenOf } from "../access.ts";
import { commandFor } from "../describe_job.ts";
import { outageWaitMs } from "../outage.ts";
import { type HistoryEntry, isDraft, type Job, keyOf, retriesLastRun } from "../store.ts";
import { describeSlot } from "../when/describe_when.ts";
import { catchUp, nextSlot, type SlotRange, slotsBetween } from "../when/slots.ts";
import { jobRunRequest } from "./request.ts";
import { addNotice, isFinished, recordFailure, settle } from "./settle.ts";

const LATE_MS = 10 * MINUTE_MS;

export interface AdvanceResult {
  /** The history entries that this call wrote. */
  entries: HistoryEntry[];
  /** The errors of single jobs. The next call tries those jobs again. */
  problems: string[];
}

/** Records every slot that is due, and queues the job runs. It writes nothing when there is nothing to do. */
export async function advanceJobs(service: Service): Promise<AdvanceResult> {
  const advanced: AdvanceResult = { entries: [], problems: [] };
  for (const job of jobsOf(service).all().filter((job) => !isDraft(job))) {
    try {
      await pauseIfForbidden(service, job);
      advanced.entries.push(...await advanceJobRun(service, job.id));
      if (retriesLastRun(job)) jobsOf(service).update(job.id, (job) => retryLastRun(service, job));
      if (!isDue(service, job)) continue;
      advanced.entries.push(...jobsOf(service).update(job.id, (job) => claimDueSlots(service, job)) ?? []);
      await advanceJobRun(service, job.id);
    } catch (error) {
      advanced.problems.push(service.redactor.text(`Job ${job.name}: ${messageOf(error)}`));
    }
  }
  return advanced;
}

/** Takes the next step of the job's latest run, if one is needed. Returns the history entries that changed. */
export async function advanceJobRun(service: Service, id: string): Promise<HistoryEntry[]> {
  const jobRun = jobsOf(service).latestJobRun(id);
  if (!jobRun) return [];
  if (jobRun.run) return await settle(service, jobRun, jobRun.run);
  return isFinished(jobRun.status) ? [] : await queueRun(service, jobRun);
}

export async function cancelJobRun(service: Service, jobRun: HistoryEntry | undefined): Promise<void> {
  if (jobRun?.run && !isFinished(service.store.runs.view(jobRun.run).status)) await cancelRun(service, jobRun.run);
}

/** Records the due slots as skipped. It changes `job`, so call it inside `Jobs.update`. */
export function skipDueSlots(service: Service, job: Job, reason: string): HistoryEntry[] {
  const [when, nowMs] = [whenOf(job), service.clock.now()];
  if (job.nextMs === undefined || job.nextMs > nowMs) return [];
  const due = slotsBetween(when, job.nextMs, nowMs);
  job.nextMs = nextSlot(when, nowMs);
  return due ? [jobsOf(service).record({ job: job.id, outcome: "skipped", ...due, reason })] : [];
}

/** The run is resumed and not started anew, so that the nodes that worked are not done twice. */
function retryLastRun(service: Service, job: Job): void {
  const { store: { runs, queue }, clock } = service;
  const { run, status } = jobsOf(service).latestJobRun(job.id) ?? {};
  if (!job.outage || job.paused || clock.now() < job.outage.retryMs) return;
  if (!run || !isFinished(status) || queue.has(run) || runs.isOwned(run)) return;
  if (status !== "failed" || runs.view(run).undone) return job.outage = undefined;
  job.outage.retryMs = clock.now() + outageWaitMs(job.outage.failures);
  queue.add(run, {});
}

function isDue({ clock }: Service, job: Job): job is Job & { nextMs: number } {
  return !job.paused && job.nextMs !== undefined && job.nextMs <= clock.now();
}

function claimDueSlots(service: Service, job: Job): HistoryEntry[] {
  if (!isDue(service, job)) return [];
  const backsOff = job.outage !== undefined && service.clock.now() < job.outage.retryMs;
  const skipReason = backsOff ? "the job backs off while a site or a model is down" : reasonToSkip(service, job);
  if (skipReason) return skipDueSlots(service, job, skipReason);

  const jobs = jobsOf(service);
  const { missed, runMs, nextMs } = catchUp(whenOf(job), job.nextMs, service.clock.now(), job.catchUpMs);
  Object.assign(job, { nextMs });
  const entries = missed ? [jobs.record({ job: job.id, outcome: "missed", ...missed })] : [];
  if (runMs !== undefined && job.reminder !== undefined) entries.push(remind(service, job, runMs));
  else if (runMs !== undefined) {
    entries.push(jobs.record({ job: job.id, outcome: "run", firstMs: runMs, lastMs: runMs, count: 1 }));
  } else if (entries[0] && missed) {
    noticeMissed(service, job, entries[0], missed);
  }
  return entries;
}

/** A reminder needs no run, so its slot is claimed and settled at once. */
function remind(service: Service, job: Job, slotMs: number): HistoryEntry {
  const slot = { firstMs: slotMs, lastMs: slotMs, count: 1 };
  const entry = jobsOf(service).record({ job: job.id, outcome: "run", status: "done", ...slot });
  const late = service.clock.now() - slotMs > LATE_MS ? `\n\nThis was due on ${describeSlot(slotMs, job.zone)}.` : "";
  addNotice(service, job, entry, "done", `**Reminder:** ${job.reminder}${late}`);
  return entry;
}

/** Job runs must not overlap. One that waits counts too, because once approved it would run beside the next. */
export function reasonToSkip(service: Service, job: Job): string | undefined {
  const jobRun = jobsOf(service).latestJobRun(job.id);
  if (!jobRun) return undefined;
  if (jobRun.status === "waiting") return "the job run before it waits for approval";
  const wasResumed = jobRun.run !== undefined && service.store.runs.isOwned(jobRun.run);
  return !isFinished(jobRun.status) || wasResumed ? "the job run before it has not finished" : undefined;
}

async function queueRun(service: Service, jobRun: HistoryEntry): Promise<HistoryEntry[]> {
  const jobs = jobsOf(service);
  const job = jobs.get(jobRun.job);
  if (!job) return [];
  try {
    const acting = actingFor(service, job);
    if (!acting) throw new InputError(roleProblemOf(service, job));
    const run = service.store.runs.withKey(keyOf(jobRun)) ??
      await submitRun(acting, await jobRunRequest(service, job), keyOf(jobRun));
    return jobs.update(job.id, () => jobs.entry(jobRun.n)?.run ? [] : [jobs.rewrite({ ...jobRun, run })]) ?? [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // The job run could not start, for example because its folder is gone.
    const reason = service.redactor.text(error.message);
    return jobs.update(job.id, (job) => {
      const stored = jobs.entry(jobRun.n);
      if (!stored || stored.run || stored.status) return [];
      recordFailure(service, job, stored, reason);
      return [jobs.rewrite({ ...stored, status: "failed", reason })];
    }) ?? [];
  }
}

async function pauseIfForbidden(service: Service, job: Job): Promise<void> {
  const problem = roleProblemOf(service, job);
  if (!problem || job.paused === problem) return;
  await cancelJobRun(service, jobsOf(service).latestJobRun(job.id));
  jobsOf(service).update(job.id, (job) => {
    if (!job.paused && job.nextMs !== undefined) {
      // The notice goes to the owner, since the job's own user may be gone.
      const key = `job/${job.id}/paused/${service.clock.now()}`;
      service.store.outbox.add({ key, user: OWNER.id, text: `**${job.name}** has been paused. ${problem}` });
    }
    job.paused = problem;
  });
}

/** Reports missed slots when none of them could be run late. */
function noticeMissed(service: Service, job: Job, entry: HistoryEntry, missed: SlotRange): void {
  const willSeeChangeLater = job.notify === "change" && job.nextMs !== undefined;
  if (willSeeChangeLater) return;
  const which = missed.count > 1 ? `${count(missed.count, "slot")}, the last` : "its slot";
  const text = `**${job.name}** missed ${which} on ${describeSlot(missed.lastMs, job.zone)}, and it is too late to ` +
    `catch up. ${job.reminder ?? `To run it now: \`${commandFor("run", job)}\``}`;
  addNotice(service, job, entry, `missed/${missed.lastMs}`, text);
}
