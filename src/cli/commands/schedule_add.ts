/** The commands that pin a plan to a job. */
import { describeEntry } from "../../protocol/describe_entry.ts";
import { InputError } from "../../protocol/errors.ts";
import { resultOf } from "../../protocol/run_result.ts";
import type { Watch } from "../../service/drive.ts";
import { JOB_VALUES } from "../../service/firing/request.ts";
import {
  acceptJob,
  declineJob,
  type JobRequest,
  type JobSummary,
  planJob,
  type Proposal,
  proposalFor,
} from "../../service/jobs/jobs.ts";
import { commandFor, describeNext } from "../../service/jobs/words.ts";
import type { OutputFlags } from "../flags.ts";
import { EXIT, exitStatusOf, type Invocation } from "../invocation.ts";
import { toned } from "../output.ts";
import { offerToStoreKeys } from "../shell_keys.ts";
import { interruption } from "../terminal.ts";
import { readRequest, type RunFlags } from "./run.ts";
import { warnIfNothingFires } from "./schedule_report.ts";

type AcceptFlags = OutputFlags & { yes?: boolean; storeKeys?: boolean };
type AddFlags = AcceptFlags & RunFlags & Pick<JobRequest, "name" | "catchUp" | "notify"> & {
  tz?: string;
  dryRun?: boolean;
};

export async function add(invocation: Invocation<AddFlags>): Promise<number> {
  const { terminal: { out, err }, args: [when = "", ...words], flags } = invocation;
  const service = await invocation.service();
  const { name, tz: zone, catchUp, notify } = flags;
  const run = await readRequest({ ...invocation, args: words }, JOB_VALUES);
  if (!run.task && !run.plan && run.command === undefined) {
    throw new InputError('Say when and what: agentcore schedule add "daily at 9" "task", or give --plan or --command.');
  }

  const { view, proposal } = await showingProgress(
    invocation,
    (watch) => planJob(service, { when, zone, name, catchUp, notify, run }, watch),
  );
  if (!proposal) {
    if (flags.json) out.json(resultOf(view), { compact: flags.events });
    err.line(toned("bad", "No job was added. "), view.stop?.error ?? "");
    return exitStatusOf(view);
  }
  if (!flags.dryRun) return await decide(invocation, proposal);
  show(invocation, proposal);
  printJson(invocation, proposal, proposal.job);
  await declineJob(service, proposal.job.id);
  return EXIT.done;
}

export async function accept(invocation: Invocation<AcceptFlags>): Promise<number> {
  return await decide(invocation, await proposalFor(await invocation.service(), invocation.args[0] ?? ""));
}

async function decide(invocation: Invocation<AcceptFlags>, proposal: Proposal): Promise<number> {
  const { terminal, flags } = invocation;
  const service = await invocation.service();
  const isNew = proposal.job.status === "draft";
  const unchanged = isNew ? "The job has not been added." : "The job keeps its plan.";
  show(invocation, proposal);

  if (!flags.yes && !terminal.attended) {
    printJson(invocation, proposal, proposal.job);
    terminal.err.line(toned("warning", unchanged), ` Approve this with: ${commandFor("accept", proposal.job)} --yes`);
    return EXIT.waiting;
  }
  if (!flags.yes && !await terminal.confirm(isNew ? "Add this job?" : "Pin this plan in place of the old one?")) {
    await declineJob(service, proposal.job.id);
    printJson(invocation, proposal, proposal.job);
    terminal.err.line(unchanged);
    return EXIT.interrupted;
  }

  const job = await acceptJob(service, proposal.job.id, proposal.view.id);
  printJson(invocation, proposal, job);
  const done = isNew ? `Added ${job.name}.` : `Pinned the new plan to ${job.name}.`;
  if (!flags.json && !flags.events) terminal.out.line(`${done} Next: `, describeNext(job));
  await offerToStoreKeys(terminal, service, flags);
  warnIfNothingFires(terminal, service);
  return EXIT.done;
}

function show({ terminal: { err } }: Invocation, { job, lines }: Proposal): void {
  err.lines([toned("heading", `Job ${job.name}`), ...lines.map((line) => `  ${line}`)]);
}

function printJson({ terminal, flags }: Invocation<OutputFlags>, proposal: Proposal, job: JobSummary): void {
  const { view: { planned }, slots, maxMonthlyUsd } = proposal;
  const terms = { plan: planned?.plan, grant: planned?.grant, budget_usd: planned?.budget };
  if (flags.json) {
    terminal.out.json({ ...job, ...terms, slots, max_monthly_usd: maxMonthlyUsd }, { compact: flags.events });
  }
}

/** Prints what the planner does. The plan itself is left out, since the proposal shows it. */
async function showingProgress<T>(
  { terminal: { out, err }, flags }: Invocation<OutputFlags>,
  work: (watch: Watch) => Promise<T>,
): Promise<T> {
  using stop = interruption();
  return await work({
    attended: false,
    signal: stop.signal,
    onEntry(entry, view) {
      if (flags.events) out.json(entry, { compact: true });
      const line = entry.type !== "plan.made" && entry.type !== "run.stopped" && describeEntry(entry, view);
      if (line) err.line(line);
    },
  });
}
