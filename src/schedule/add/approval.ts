/** A new job, a change and a repaired plan all wait as a proposal, until `acceptJob` or `declineJob` settles it. */
import { InputError } from "../../base/errors.ts";
import type { Service } from "../../run/run.ts";
import { requireRole } from "../../users/roles.ts";
import { actingFor, findJob, jobsOf, originalEntries, whenOf } from "../access.ts";
import { placeOf } from "../folder.ts";
import { skipDueSlots } from "../job_runs/advance.ts";
import { asPlanned, jobRunRequest } from "../job_runs/request.ts";
import { repairedPlan } from "../repaired_plan.ts";
import { isDraft, type Job } from "../store.ts";
import { type JobSummary, summaryOfJob } from "../summaries.ts";
import { nextSlot } from "../when/slots.ts";
import { closeProposal, dryRun } from "./dry_run.ts";
import { type Proposal, proposalId, proposalOf } from "./proposal.ts";
import { checkName } from "./validate.ts";

/** What waits for approval: a draft, a change or a repaired plan. No model is called. */
export async function proposalFor(service: Service, reference: string): Promise<Proposal> {
  const job = findJob(service, reference, { drafts: true });
  requireRole(service, "sudo", "Approving a job's plan");
  if (job.proposedRun) return proposalOf(service, job, asPlanned(await service.store.journal.read(job.proposedRun)));
  if (proposalId(job)) return proposalOf(service, job);
  const acting = actingFor(service, job);
  const plan = job.repairedRun && repairedPlan(await originalEntries(service, job.repairedRun));
  if (!plan || !acting) throw new InputError(`Job ${job.name} has no plan that waits for approval.`);

  const view = await dryRun(acting, job.id, { ...await jobRunRequest(service, job), plan });
  if (view.status !== "planned") throw new InputError(`The repaired plan cannot run. ${view.stop?.error ?? ""}`);
  jobsOf(service).update(job.id, (job) => job.proposedRun = view.id);
  return proposalOf(service, { ...job, proposedRun: view.id }, view);
}

/** `proposal` is the id of what was shown, so only that can be approved, and only once. */
export async function acceptJob(service: Service, reference: string, proposal: string): Promise<JobSummary> {
  const { id, name, proposedRun } = findJob(service, reference, { drafts: true });
  requireRole(service, "sudo", "Approving a job's plan");
  const view = proposedRun ? asPlanned(await service.store.journal.read(proposedRun)) : undefined;
  jobsOf(service).update(id, (job) => {
    if (proposalId(job) !== proposal || job.proposedRun !== proposedRun) {
      throw new InputError(`That plan of job ${name} no longer waits for approval.`);
    }
    const startsAnew = isDraft(job) || job.change?.terms.when !== undefined;
    if (startsAnew && !isDraft(job) && job.paused) skipDueSlots(service, job, "the job was paused");
    applyChange(service, job);
    const when = whenOf(job);
    // A one-off time that passed while its plan was being read is caught up like any other.
    if (startsAnew) job.nextMs = when.kind === "once" ? when.atMs : nextSlot(when, service.clock.now());
    if (view) Object.assign(job, { pinnedRun: view.id, workspace: view.workspace, place: placeOf(service, view) });
    Object.assign(job, { accepted: proposal, proposedRun: undefined, repairedRun: undefined });
  });
  await closeProposal(service, proposedRun, `This plan was pinned to job ${name}, and runs only as that job.`);
  return summaryOfJob(service, findJob(service, id));
}

function applyChange(service: Service, job: Job): void {
  if (!job.change) return;
  const { terms, isNewWork } = job.change;
  if (terms.name !== undefined) checkName(service, terms.name, job);
  // Another time or other work replaces these, even with nothing.
  if (terms.when !== undefined) job.atMs = undefined;
  if (isNewWork) Object.assign(job, { baseline: undefined, outage: undefined, privateHosts: undefined, failures: 0 });
  Object.assign(job, terms, { change: undefined });
}

/** Declines a proposal. A draft is removed, and a job stays as it is. */
export async function declineJob(service: Service, reference: string): Promise<void> {
  const job = findJob(service, reference, { drafts: true });
  if (isDraft(job)) jobsOf(service).remove(job.id);
  else jobsOf(service).update(job.id, (job) => Object.assign(job, { proposedRun: undefined, change: undefined }));
  await closeProposal(service, job.proposedRun);
}
