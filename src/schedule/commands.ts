/** Commands on scheduled jobs. A job is named by its name or its id, and only an owner sees those of others. */
import { InputError } from "../base/errors.ts";
import type { Service } from "../run/run.ts";
import { checkRate, requireRole } from "../users/roles.ts";
import { findJob, jobsOf, roleProblemOf, visibleJobs } from "./access.ts";
import { closeProposal } from "./add/dry_run.ts";
import { advanceJobRun, cancelJobRun, reasonToSkip, skipDueSlots } from "./job_runs/advance.ts";
import { isDraft, type Job } from "./store.ts";
import { type HistoryRow, historyRowOf, type JobSummary, summaryOfJob } from "./summaries.ts";

/** Drafts are left out. */
export function listJobs(service: Service): JobSummary[] {
  return visibleJobs(service).filter((job) => !isDraft(job)).map((job) => summaryOfJob(service, job));
}

export function viewJob(service: Service, reference: string): JobSummary {
  return summaryOfJob(service, findJob(service, reference));
}

/** Newest first, of one job or of all. */
export function jobHistory(service: Service, { job, limit }: { job?: string; limit: number }): HistoryRow[] {
  const jobs = job === undefined ? visibleJobs(service) : [findJob(service, job)];
  return jobsOf(service).history(jobs.map(({ id }) => id), limit).flatMap((entry) =>
    jobs.filter(({ id }) => id === entry.job).map((job) => historyRowOf(service, job, entry))
  );
}

/** A job run that has already started continues. */
export function pauseJob(service: Service, reference: string): JobSummary {
  const { id } = findJob(service, reference);
  jobsOf(service).update(id, (job) => job.paused ??= `Paused by ${service.user.id}.`);
  return viewJob(service, id);
}

/** The slots that passed during the pause are recorded as skipped. None of them is run late. */
export function resumeJob(service: Service, reference: string): JobSummary {
  const { id } = runnableJob(service, reference, "Resuming a job");
  jobsOf(service).update(id, (job) => {
    if (job.paused === undefined) return;
    skipDueSlots(service, job, "the job was paused");
    Object.assign(job, { paused: undefined, failures: 0, outage: undefined });
  });
  return viewJob(service, id);
}

/** Removes a job with its history, or a draft. An unfinished job run is cancelled. Its runs and files are kept. */
export async function removeJob(service: Service, reference: string): Promise<JobSummary> {
  const job = findJob(service, reference, { drafts: true });
  const summary = summaryOfJob(service, job);
  const jobRun = jobsOf(service).latestJobRun(job.id);
  jobsOf(service).remove(job.id);
  await cancelJobRun(service, jobRun);
  await closeProposal(service, job.proposedRun);
  return summary;
}

/** Queues a job run outside the schedule, even of a paused job, and returns its run's id at once. */
export async function runJobNow(service: Service, reference: string): Promise<string> {
  const { id, name, reminder } = runnableJob(service, reference, "Running a job");
  if (reminder !== undefined) throw new InputError(`Job ${name} is a reminder, so it has nothing to run: ${reminder}`);
  checkRate(service);
  const jobs = jobsOf(service);
  await advanceJobRun(service, id);
  const claimed = jobs.update(id, (job) => {
    const skipReason = reasonToSkip(service, job);
    const run = jobs.latestJobRun(id)?.run;
    if (skipReason) throw new InputError(`Job ${name} cannot run now: ${skipReason}${run ? ` (run ${run})` : ""}.`);
    const nowMs = service.clock.now();
    return jobs.record({ job: id, outcome: "run", firstMs: nowMs, lastMs: nowMs, count: 0 });
  });
  await advanceJobRun(service, id);
  const entry = claimed && jobs.entry(claimed.n);
  if (!entry?.run) throw new InputError(`Job ${name} could not start. ${entry?.reason ?? "It has been removed."}`);
  return entry.run;
}

function runnableJob(service: Service, reference: string, what: string): Job {
  const job = findJob(service, reference);
  requireRole(service, "sudo", what);
  const problem = roleProblemOf(service, job);
  if (problem) throw new InputError(`Job ${job.name} cannot run. ${problem}`);
  return job;
}
