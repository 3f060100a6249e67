/**
 * The work of the `schedule` tool. A change shows one card, which only a person can answer. The call is made again once
 * there is an answer, and then acts on what that card named.
 */
import { join } from "node:path";
import { InputError, ToolError } from "../base/errors.ts";
import type { Card } from "../protocol/approval.ts";
import { keys } from "../protocol/keys.ts";
import type { RunRequest } from "../protocol/request.ts";
import { ask } from "../run/approvals.ts";
import type { Run, Service } from "../run/run.ts";
import type { ToolContext } from "../tools/tool.ts";
import { requireRole } from "../users/roles.ts";
import { asUser } from "../users/users.ts";
import { inspect } from "../workspace/paths.ts";
import { findJob, jobsOf } from "./access.ts";
import { acceptJob, declineJob } from "./add/approval.ts";
import { proposalId } from "./add/proposal.ts";
import { planChange, planJob } from "./add/propose.ts";
import { listJobs, pauseJob, removeJob, resumeJob, viewJob } from "./commands.ts";
import { describeJob, describeWork } from "./describe_job.ts";
import type { NotifyRule } from "./store.ts";
import type { JobSummary } from "./summaries.ts";
import { tickedRecently } from "./tick.ts";

type JobCard = Extract<Card, { kind: "job" }>;

interface JobCall {
  action: JobCard["action"] | "list";
  name?: string;
  when?: string;
  reminder?: string;
  task?: string;
  notify?: NotifyRule;
  tz?: string;
}

const NO_SCHEDULER = "No job runs until the daemon is started, with `agentcore daemon install`.";

export async function manageJobs({ action, ...given }: JobCall, { run, call }: ToolContext<Run>): Promise<string> {
  // Some models fill the arguments that they do not need with empty texts.
  const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
  try {
    // The daemon works on everyone's runs, so the roles are those of the run's own user.
    const service = asUser(run.service, run.view.user);
    requireRole(service, "sudo", "Managing jobs");
    if (action === "list") return listJobs(service).map(describe).join("\n\n") || "There are no jobs.";

    const id = keys.jobApproval(call.key);
    const shown = (await run.steps.recall(id))?.card as JobCard | undefined;
    const card = shown ?? await cardFor(service, run, action, args);
    const { decision } = await ask(run.steps, { id, node: call.node, card });
    if (decision !== "skip") return await carryOut(service, card);
    const job = jobsOf(service).get(card.job);
    if (job && card.proposal && proposalId(job) === card.proposal) await declineJob(service, job.id);
    return "The card was declined, so the jobs are as they were.";
  } catch (error) {
    // A time that cannot be read or a wrong name is for the model to correct, and must not end the run.
    throw error instanceof InputError ? new ToolError(error.message) : error;
  }
}

async function cardFor(
  service: Service,
  run: Run,
  action: JobCard["action"],
  { name, when, reminder, task, notify, tz: zone }: Omit<JobCall, "action">,
): Promise<JobCard> {
  if (action === "add" && (!when || !(reminder ?? task))) throw new InputError("Give when, and a reminder or a task.");
  if (action !== "add" && !name) throw new InputError("Give the job's name. The action list shows the names.");
  if (action !== "add" && action !== "change") {
    const job = viewJob(service, name!);
    return { kind: "job", action, job: job.id, name: job.name, lines: [describeWork(job), ...describeJob(job)] };
  }

  const terms = { when, zone, notify, reminder, admitsPrivateHosts: true };
  const watch = { attended: false, signal: run.signal };
  const { view, proposal } = action === "add"
    ? await planJob(service, { ...terms, when: when!, name, run: { ...flagsOf(run), task } }, watch)
    : await planChange(
      service,
      name!,
      { ...terms, run: { task, localOnly: task && run.isLocalOnly() || undefined } },
      watch,
    );
  if (!proposal) throw new InputError(`The job could not be planned. ${view.stop?.error ?? ""}`);
  const { id, job, lines } = proposal;
  return { kind: "job", action, job: job.id, name: job.name, proposal: id, lines };
}

/** A job works where the conversation does, with its models and its limits. What was allowed for it alone is left out. */
function flagsOf(run: Run): RunRequest {
  const { model, auditModel, baseUrl, mock, readOnly, sandbox, ceiling } = run.options;
  const { workspace, project } = run.view;
  const localOnly = run.isLocalOnly() || undefined;
  return {
    cwd: workspace,
    workspace,
    project,
    model,
    auditModel,
    baseUrl,
    mock,
    readOnly,
    sandbox,
    ceiling,
    localOnly,
  };
}

/** It is safe to repeat, since the process may die before the result is recorded. */
async function carryOut(service: Service, { action, job, name, proposal = "" }: JobCard): Promise<string> {
  if (action === "remove") {
    if (jobsOf(service).get(job)) await removeJob(service, job);
    return `Removed ${name}.`;
  }
  if (action === "pause") return describe(pauseJob(service, job));
  if (action === "resume") resumeJob(service, job);
  else if (findJob(service, job, { drafts: true }).accepted !== proposal) await acceptJob(service, job, proposal);
  const hasScheduler = inspect(join(service.settings.home, "daemon.json")) || tickedRecently(service);
  return ["Scheduled.", describe(viewJob(service, job)), ...hasScheduler ? [] : [NO_SCHEDULER]].join("\n");
}

function describe(job: JobSummary): string {
  return [`${job.name} (${job.status})`, describeWork(job), ...describeJob(job)].join("\n");
}
