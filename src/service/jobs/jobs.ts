/** Commands on scheduled jobs. A job is named by its name or its id, and only an owner sees those of others. */
import { InputError } from "../../protocol/errors.ts";
import type { Job } from "../../store/jobs.ts";
import { cancelFiring, fireByHand, skipDueSlots } from "../firing/firing.ts";
import { findJob, jobsOf, roleProblemOf, visibleJobs } from "./access.ts";
import { closeProposal } from "./approval.ts";
import { type HistoryRow, historyRowOf, type JobSummary, summaryOfJob } from "./views.ts";
import { checkRate, requireRole } from "../roles.ts";
import type { Service } from "../service.ts";

export { acceptJob, declineJob, type JobRequest, planJob, type Proposal, proposalFor } from "./approval.ts";
export type { HistoryRow, JobSummary } from "./views.ts";
export { describeJob, describeNext, describeNotice, describeOutcome, describeSlots } from "./words.ts";

/** Drafts are no jobs yet, and are left out. */
export function listJobs(service: Service): JobSummary[] {
  return visibleJobs(service).filter((job) => job.pinnedRun).map((job) => summaryOfJob(service, job));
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

/** A firing that is under way goes on. */
export function pauseJob(service: Service, reference: string): JobSummary {
  const { id } = findJob(service, reference);
  jobsOf(service).update(id, (job) => job.paused ??= `Paused by ${service.user.id}.`);
  return viewJob(service, id);
}

/** The slots that passed meanwhile count as skipped, and none is caught up. */
export function resumeJob(service: Service, reference: string): JobSummary {
  const { id } = runnableJob(service, reference, "Resuming a job");
  jobsOf(service).update(id, (job) => {
    if (job.paused === undefined) return;
    skipDueSlots(service, job, "the job was paused");
    Object.assign(job, { paused: undefined, failures: 0 });
  });
  return viewJob(service, id);
}

/** Removes a job with its history, or a draft. An unfinished firing is cancelled. Its runs and files are kept. */
export async function removeJob(service: Service, reference: string): Promise<JobSummary> {
  const job = findJob(service, reference, { drafts: true });
  const summary = summaryOfJob(service, job);
  const firing = jobsOf(service).latestFiring(job.id);
  jobsOf(service).remove(job.id);
  await cancelFiring(service, firing);
  await closeProposal(service, job.proposedRun);
  return summary;
}

/** Queues a firing outside the schedule, even of a paused job, and returns its run's id at once. */
export async function runJobNow(service: Service, reference: string): Promise<string> {
  const job = runnableJob(service, reference, "Running a job");
  checkRate(service);
  return await fireByHand(service, job);
}

function runnableJob(service: Service, reference: string, what: string): Job {
  const job = findJob(service, reference);
  requireRole(service, "sudo", what);
  const problem = roleProblemOf(service, job);
  if (problem) throw new InputError(`Job ${job.name} cannot run. ${problem}`);
  return job;
}
