/** Turns the wish for a new job, or for a change to one, into a proposal. Nothing runs until that is accepted. */
import { InputError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { DAY_MS } from "../../base/time.ts";
import type { Watch } from "../../lifecycle/drive.ts";
import type { RunRequest } from "../../protocol/request.ts";
import { type RunView, titleOf } from "../../protocol/run_view.ts";
import type { Service } from "../../run/run.ts";
import { newId } from "../../store/runs.ts";
import { requireRole } from "../../users/roles.ts";
import { actingFor, findJob, jobsOf, roleProblemOf, whenOf } from "../access.ts";
import { jobRunRequest, valuesAt } from "../job_runs/request.ts";
import type { Job, JobSettings, NotifyRule } from "../store.ts";
import { inZone, readWhen, readZone } from "../when/when.ts";
import { closeProposal, dryRun } from "./dry_run.ts";
import { type Proposal, proposalOf } from "./proposal.ts";
import * as valid from "./validate.ts";

export interface JobRequest {
  /** Cron, an interval, a date and time, or a phrase such as "weekdays at 07:30". */
  when: string;
  /** Default: this machine's. */
  zone?: string;
  /** Default: the first words of the task. */
  name?: string;
  /** How late a slot may still run, such as "90m", or "0". */
  catchUp?: string;
  notify?: NotifyRule;
  /** A text to send as it is, in place of any work. */
  reminder?: string;
  /** A person will see the proposal, and accepting it admits the private addresses in its plan. */
  admitsPrivateHosts?: boolean;
  run: RunRequest;
}

/** If the dry run made no plan, `view` says why and there is no proposal. A reminder has no dry run. */
export type Proposed = { view: RunView; proposal?: undefined } | { view?: RunView; proposal: Proposal };

const TASK_CHARS = 500;
/** A reminder that comes late is better than none. */
const REMINDER_CATCH_UP_MS = 30 * DAY_MS;

/** Stores the job as a draft, which never runs. Bad input throws `InputError`, where possible before a model is called. */
export async function planJob(service: Service, input: JobRequest, watch?: Watch): Promise<Proposed> {
  requireRole(service, "sudo", "Adding a job");
  const { name, notify = "always" } = input;
  const timing = readTiming(service, input.when, readZone(input.zone));
  const isOneReminder = input.reminder !== undefined && timing.atMs !== undefined;
  const catchUpMs = isOneReminder && !input.catchUp ? REMINDER_CATCH_UP_MS : valid.readWindow(input.catchUp);
  if (name !== undefined) valid.checkName(service, name);
  const draft = { ...timing, id: newId(), user: service.user.id, catchUpMs, notify, failures: 0 };

  const store = async (work: Pick<Job, "task"> & Partial<Job>, view?: RunView): Promise<Proposal> => {
    // It replaces an earlier draft of the same name.
    const { job, replaced } = service.store.database.transaction(() => {
      const chosen = name === undefined ? valid.nameFor(service, work.task) : valid.checkName(service, name);
      const job = { ...draft, ...work, name: chosen, workspace: view?.workspace ?? "", proposedRun: view?.id };
      const replaced = valid.ownJobs(service).find(({ name }) => name === chosen);
      if (replaced) jobsOf(service).remove(replaced.id);
      jobsOf(service).add(job);
      return { job, replaced };
    });
    await closeProposal(service, replaced?.proposedRun);
    return proposalOf(service, job, view);
  };
  if (input.reminder !== undefined) return { proposal: await store(readReminder(service, input)) };
  const request = newWork(service, input.run, timing.zone);
  return await planWork(service, draft, request, watch, (view) => store(workOf(view, input), view));
}

/** What is left out stays as it is. A model is called only for a new task. */
export async function planChange(
  service: Service,
  reference: string,
  input: Partial<Omit<JobRequest, "run">> & { run: Partial<RunRequest> },
  watch?: Watch,
): Promise<Proposed> {
  const job = findJob(service, reference);
  requireRole(service, "sudo", "Changing a job");
  const acting = actingFor(service, job);
  if (!acting) throw new InputError(`Job ${job.name} cannot run. ${roleProblemOf(service, job)}`);
  const terms = withoutGaps({
    ...changedTiming(acting, job, input),
    name: input.name === undefined ? undefined : valid.checkName(service, input.name, job),
    catchUpMs: input.catchUp === undefined ? undefined : valid.readWindow(input.catchUp),
    notify: input.notify,
  });
  const flags = withoutGaps(input.run);
  const isNewWork = hasWork(flags);
  if (Object.keys({ ...terms, ...flags }).length === 0 && input.reminder === undefined) {
    throw new InputError(`Say what to change about job ${job.name}, such as its time or its task.`);
  }

  const store = async (work: Partial<JobSettings>, view?: RunView): Promise<Proposal> => {
    const change = { id: newId(), terms: { ...terms, ...work }, isNewWork };
    jobsOf(service).update(job.id, (job) => Object.assign(job, { change, proposedRun: view?.id }));
    await closeProposal(service, job.proposedRun);
    return proposalOf(service, { ...job, change, proposedRun: view?.id }, view);
  };
  if (job.reminder === undefined ? input.reminder !== undefined : isNewWork) {
    throw new InputError("A reminder and a task cannot turn into each other. Remove the job, and add another.");
  }
  if (job.reminder !== undefined) {
    return { proposal: await store(readReminder(service, { ...input, reminder: input.reminder ?? job.reminder })) };
  }

  const current = await jobRunRequest(service, job);
  const { plan: _plan, task: _task, command: _command, params: _params, ceiling: _ceiling, ...kept } = current;
  const moved = flags.project !== undefined ? { workspace: undefined } : flags.workspace ? { project: undefined } : {};
  const request = isNewWork
    ? newWork(service, { ...kept, ...moved, ...flags }, terms.zone ?? job.zone)
    : { ...current, ...moved, ...flags };
  const changed = { ...job, ...terms };
  return await planWork(acting, changed, request, watch, (view) => store(isNewWork ? workOf(view, input) : {}, view));
}

async function planWork(
  service: Service,
  { id, notify }: Pick<Job, "id" | "notify">,
  request: RunRequest,
  watch: Watch | undefined,
  store: (view: RunView) => Promise<Proposal>,
): Promise<Proposed> {
  if (request.plan && notify === "change") valid.checkWatchable(request);
  await valid.checkAttachments(service, request);
  const view = await dryRun(service, id, request, watch);
  if (view.status !== "planned" || !view.planned) return { view };
  try {
    if (notify === "change") valid.checkWatchable(view.planned);
    await valid.checkAttachments(service, { ...request, workspace: view.workspace });
    return { view, proposal: await store(view) };
  } catch (error) {
    await closeProposal(service, view.id);
    throw error;
  }
}

function hasWork({ task, plan, command }: Partial<RunRequest>): boolean {
  return (task ?? plan ?? command) !== undefined;
}

function newWork({ clock }: Service, run: RunRequest, zone: string): RunRequest {
  return { ...run, mode: run.mode ?? "deep", values: valuesAt(clock.now(), zone, ""), pinned: undefined };
}

function workOf(
  view: RunView,
  { admitsPrivateHosts }: Pick<JobRequest, "admitsPrivateHosts">,
): Pick<Job, "task" | "privateHosts"> {
  const privateHosts = admitsPrivateHosts ? view.planned?.privateHosts : undefined;
  return { task: oneLine(titleOf(view), TASK_CHARS), privateHosts };
}

function readReminder(
  { redactor }: Service,
  input: { reminder?: string; run: Partial<RunRequest> },
): Pick<Job, "task" | "reminder"> {
  if (hasWork(input.run)) throw new InputError("A job is a reminder or a task, and not both.");
  const reminder = redactor.text(input.reminder ?? "").trim();
  if (!reminder) throw new InputError("Say what to remind you of.");
  return { reminder, task: oneLine(reminder, TASK_CHARS) };
}

type JobTiming = Pick<Job, "when" | "zone" | "createdAt" | "atMs">;

function readTiming(service: Service, text: string, zone: string): JobTiming {
  const createdAt = service.clock.now();
  const when = readWhen(text, zone, createdAt);
  valid.checkWhen(service, when, createdAt);
  return { when: text, zone, createdAt, atMs: when.kind === "once" ? when.atMs : undefined };
}

function changedTiming(service: Service, job: Job, input: { when?: string; zone?: string }): Partial<JobTiming> {
  const zone = readZone(input.zone ?? job.zone);
  if (input.when !== undefined) return readTiming(service, input.when, zone);
  if (zone === job.zone) return {};
  // The words are not read again, since "tomorrow" has become another day.
  const when = whenOf(job);
  // "every other monday" counts from the first Monday after `createdAt`, which must stay the same Monday.
  const createdAt = when.kind === "cron"
    ? inZone(job.createdAt, job.zone).toPlainDateTime().toZonedDateTime(zone).epochMilliseconds
    : job.createdAt;
  return { when: job.when, zone, createdAt, atMs: when.kind === "once" ? when.atMs : undefined };
}

function withoutGaps<Fields extends object>(fields: Fields): Partial<Fields> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<Fields>;
}
