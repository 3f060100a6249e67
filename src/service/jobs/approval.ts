/** Adding a job takes two steps: a dry run makes a proposal, and `acceptJob` pins it. A repaired plan goes the same way. */
import { InputError } from "../../protocol/errors.ts";
import type { RunRequest } from "../../protocol/request.ts";
import { type RunView, titleOf } from "../../protocol/run_view.ts";
import { oneLine } from "../../protocol/text.ts";
import { mendedPlan } from "../../schedule/mend.ts";
import { nextSlot } from "../../schedule/slots.ts";
import { readWhen, readZone } from "../../schedule/when.ts";
import type { Job, NotifyRule } from "../../store/jobs.ts";
import { newId } from "../../store/runs.ts";
import type { Watch } from "../drive.ts";
import { asPlanned, firingRequest, valuesAt } from "../firing/request.ts";
import { actingFor, findJob, jobsOf, originalEntries, whenOf } from "./access.ts";
import { checkAttachments, checkName, checkWatchable, checkWhen, nameFor, ownJobs, readWindow } from "./checks.ts";
import { type Proposal, proposalOf } from "./proposal.ts";
import { type JobSummary, summaryOfJob } from "./views.ts";
import { requireRole } from "../roles.ts";
import type { Service } from "../service.ts";
import { startRun } from "../start.ts";

export type { Proposal };

export interface JobRequest {
  /** Cron, an interval, a date and time, or a phrase such as "weekdays at 07:30". */
  when: string;
  /** Default: this machine's. */
  zone?: string;
  /** Default: the first words of the task. */
  name?: string;
  /** How late a slot may still fire, such as "90m", or "0". */
  catchUp?: string;
  notify?: NotifyRule;
  run: RunRequest;
}

const TASK_CHARS = 500;

/**
 * Plans the job and keeps it as a draft, which never fires. `view` is the dry run. If that made no plan, it says why
 * and there is no proposal. Wrong input throws `InputError`, before any model is paid wherever that can be told.
 */
export async function planJob(
  service: Service,
  asked: JobRequest,
  watch: Watch = { attended: false },
): Promise<{ view: RunView; proposal?: Proposal }> {
  requireRole(service, "sudo", "Adding a job");
  const { name, run, notify = "always" } = asked;
  const [zone, createdAt] = [readZone(asked.zone), service.clock.now()];
  checkWhen(service, readWhen(asked.when, zone, createdAt), createdAt);
  const catchUpMs = readWindow(asked.catchUp);
  if (name !== undefined) checkName(service, name);
  if (run.plan && notify === "change") checkWatchable(run);
  await checkAttachments(service, run);

  const values = valuesAt(createdAt, zone, "");
  const request = { ...run, mode: run.mode ?? "deep", values, dryRun: true, yes: undefined, pinned: undefined };
  const view = await startRun(service, request, watch);
  if (view.status !== "planned" || !view.planned) return { view };
  try {
    if (notify === "change") checkWatchable(view.planned);
    await checkAttachments(service, { ...run, workspace: view.workspace });
    const task = oneLine(titleOf(view), TASK_CHARS);
    const terms = { when: asked.when, zone, createdAt, catchUpMs, notify, task, workspace: view.workspace };
    const job = await keepDraft(service, { ...terms, proposedRun: view.id }, name);
    return { view, proposal: proposalOf(service, job, view) };
  } catch (error) {
    await closeProposal(service, view.id);
    throw error;
  }
}

/** What waits for approval: a draft's plan, or the plan that a repair suggests. No model is called. */
export async function proposalFor(service: Service, reference: string): Promise<Proposal> {
  const job = findJob(service, reference, { drafts: true });
  requireRole(service, "sudo", "Approving a job's plan");
  if (job.proposedRun) return proposalOf(service, job, asPlanned(await service.store.journal.read(job.proposedRun)));
  const acting = actingFor(service, job);
  const plan = job.repairedRun && mendedPlan(await originalEntries(service, job.repairedRun));
  if (!plan || !acting) throw new InputError(`Job ${job.name} has no plan that waits for approval.`);

  const request = { ...await firingRequest(service, job), plan, dryRun: true, yes: undefined };
  const view = await startRun(acting, request, { attended: false });
  if (view.status !== "planned") throw new InputError(`The repaired plan cannot run. ${view.stop?.error ?? ""}`);
  jobsOf(service).update(job.id, (job) => job.proposedRun = view.id);
  return proposalOf(service, job, view);
}

/** Pins a proposal. `run` is its `view.id`, so that only the plan that was shown can be approved, and only once. */
export async function acceptJob(service: Service, reference: string, run: string): Promise<JobSummary> {
  const { id, name } = findJob(service, reference, { drafts: true });
  requireRole(service, "sudo", "Approving a job's plan");
  jobsOf(service).update(id, (job) => {
    if (job.proposedRun !== run) throw new InputError(`That plan of job ${name} no longer waits for approval.`);
    const when = whenOf(job);
    // A one-off time that passed while its plan was being read is caught up like any other.
    if (!job.pinnedRun) job.nextMs = when.kind === "once" ? when.atMs : nextSlot(when, service.clock.now());
    Object.assign(job, { pinnedRun: run, proposedRun: undefined, repairedRun: undefined });
  });
  await closeProposal(service, run, `This plan was pinned to job ${name}.`);
  return summaryOfJob(service, findJob(service, id));
}

/** Turns a proposal down. A draft goes with it, and a job keeps the plan that it has. */
export async function declineJob(service: Service, reference: string): Promise<void> {
  const { id, pinnedRun, proposedRun } = findJob(service, reference, { drafts: true });
  if (pinnedRun) jobsOf(service).update(id, (job) => job.proposedRun = undefined);
  else jobsOf(service).remove(id);
  await closeProposal(service, proposedRun);
}

/** Ends a proposal's dry run, so that it does not go on waiting for someone to start it. */
export async function closeProposal(service: Service, run: string | undefined, answer?: string): Promise<void> {
  const { runs, journal } = service.store;
  if (run === undefined || !runs.acquire(run)) return;
  try {
    const status = answer === undefined ? "cancelled" : "done";
    if (runs.view(run).status === "planned") {
      await journal.append(run, { type: "run.stopped", status, answer, early: true });
    }
  } finally {
    runs.release(run);
  }
}

/** A draft gives way to a new one of its name. */
async function keepDraft(
  service: Service,
  terms: Omit<Job, "id" | "user" | "name" | "failures">,
  given: string | undefined,
): Promise<Job> {
  const jobs = jobsOf(service);
  const { job, former } = service.store.database.transaction(() => {
    const name = given === undefined ? nameFor(service, terms.task) : checkName(service, given);
    const former = ownJobs(service).find((job) => job.name === name);
    if (former) jobs.remove(former.id);
    const job = { ...terms, id: newId(), user: service.user.id, name, failures: 0 };
    jobs.add(job);
    return { job, former };
  });
  await closeProposal(service, former?.proposedRun);
  return job;
}
