/** The commands that add or change a job, each with a proposal to approve. */
import { resolve } from "node:path";
import type { Watch } from "../../service/runs.ts";
import * as jobs from "../../service/jobs.ts";
import { InputError } from "../../base/errors.ts";
import { shellWord } from "../../base/text.ts";
import { describeEntry } from "../../protocol/describe_entry.ts";
import { resultOf } from "../../protocol/run_result.ts";
import { type CliCommand, type CliInvocation, EXIT, exitStatusOf, type OutputFlags } from "../command.ts";
import { toned } from "../output.ts";
import { addCommandFlags, addRunFlags, readRequest, type RunFlags } from "../run_flags.ts";
import { warnIfNoScheduler } from "../scheduler.ts";
import { offerToStoreKeys } from "../shell_keys.ts";
import { interruption } from "../terminal.ts";

type AcceptFlags = OutputFlags & { yes?: boolean; storeKeys?: boolean };
type AddJobFlags = AcceptFlags & RunFlags & Pick<jobs.JobRequest, "name" | "catchUp" | "notify"> & {
  when?: string;
  remind?: string;
  tz?: string;
  dryRun?: boolean;
};

export const WHEN_HELP = 'cron, "every 15m", a date and time, or a phrase such as "weekdays at 07:30"';
export const ZONE_HELP = "a time zone such as Europe/Berlin (default: this machine's)";

export function defineScheduleAdd(group: CliCommand): void {
  const storeKeys = ["--store-keys", "copy keys that only this shell has to agentcore's .env"] as const;
  const addJobFlags = (command: CliCommand): CliCommand => {
    command.argument("[task...]", "what to do, or - to read that from standard input")
      .option("--remind <text>", "send this text instead of doing a task")
      .option("--name <name>", "what to call it (default: the task's first words)")
      .option("--catch-up <duration>", "how late a slot may still run, or 0 (default: 4h)")
      .choiceFlag("--notify <rule>", "when to tell you", ["always", "failure", "change"])
      .option("--tz <zone>", ZONE_HELP)
      .option(...storeKeys);
    return addRunFlags(addCommandFlags(command));
  };
  addJobFlags(
    group.subcommand("add", "plan a job, and add it once you approve", '"weekdays at 07:30" "run my scraper"')
      .handle(add).argument("<when>", WHEN_HELP).optionsGroup("Job:"),
  );
  addJobFlags(
    group.subcommand("edit", "change a job, and keep its history", 'scraper --when "daily at 8"')
      .handle(edit).argument("<job>", "its name or id").optionsGroup("Job:").option("--when <when>", WHEN_HELP),
  );
  group.subcommand("accept", "approve a new job, a change or a repaired plan", "scraper").handle(accept)
    .argument("<job>", "its name or id").jsonFlag().option(...storeKeys)
    .option("-y, --yes", "approve it without asking");
}

async function add(invocation: CliInvocation<AddJobFlags>): Promise<number> {
  const { args: [when = "", ...words], flags: { name, tz: zone, catchUp, notify, remind: reminder } } = invocation;
  checkWordOrder(when, words);
  const service = await invocation.service();
  const run = await readRequest({ ...invocation, args: words }, jobs.JOB_VALUES);
  if (!run.task && !run.plan && run.command === undefined && reminder === undefined) {
    throw new InputError('Say when and what: agentcore schedule add "daily at 9" "task", or give --plan or --command.');
  }
  const request = { when, zone, name, catchUp, notify, reminder, run };
  return await propose(invocation, "No job was added. ", (watch) => jobs.planJob(service, request, watch));
}

async function edit(invocation: CliInvocation<AddJobFlags>): Promise<number> {
  const { args: [job = "", ...words], flags: { when, name, tz: zone, catchUp, notify, remind: reminder } } = invocation;
  if (when === undefined && isSchedule(words)) {
    const command = `${jobs.commandFor("edit", { name: job })} --when "${words.join(" ")}"`;
    throw new InputError(`That would become the job's task. To change its time: ${command}`);
  }
  const service = await invocation.service();
  // Only what was typed is a change. That leaves out the current folder, and the flags that are on by default.
  const { cwd, workspace, audit, aids, ...typed } = await readRequest({ ...invocation, args: words }, jobs.JOB_VALUES);
  const run = {
    ...typed,
    workspace: workspace && resolve(cwd, workspace),
    audit: audit && undefined,
    aids: aids && undefined,
    yes: undefined,
    dryRun: undefined,
  };
  const request = { when, zone, name, catchUp, notify, reminder, run };
  return await propose(
    invocation,
    "The job was not changed. ",
    (watch) => jobs.planChange(service, job, request, watch),
  );
}

/** Without quotes, `add daily at 9 check the shop` would run "at 9 check the shop" at midnight. */
function checkWordOrder(when: string, task: string[]): void {
  if (when.includes(" ") && isSchedule([when])) return;
  const commandOf = (...parts: string[][]): string =>
    ["agentcore schedule add", ...parts.filter((part) => part.length > 0).map((part) => shellWord(part.join(" ")))]
      .join(" ");
  // The quotes may also have been put around the time and the task together.
  const words = /^at \d/.test(task[0] ?? "") ? task.flatMap((part) => part.split(" ")) : task;
  const end = 1 +
    words.findLastIndex((word, index) =>
      !/^(at|on|in)$/i.test(word) && isSchedule([when, ...words.slice(0, index + 1)])
    );
  if (end > 0) {
    throw new InputError(`Put the schedule in quotes: ${commandOf([when, ...words.slice(0, end)], words.slice(end))}`);
  }
  if (!isSchedule([when]) && isSchedule(task)) {
    throw new InputError(`The schedule comes first: ${commandOf(task, [when])}`);
  }
}

function isSchedule(words: string[]): boolean {
  try {
    return Boolean(jobs.readWhen(words.join(" "), "UTC", Date.now()));
  } catch {
    return false;
  }
}

/** Prints what the planner does. The plan itself is left out, since the proposal shows it. */
async function propose(
  invocation: CliInvocation<AddJobFlags>,
  ifUnplanned: string,
  plan: (watch: Watch) => Promise<jobs.Proposed>,
): Promise<number> {
  const { terminal: { out, err }, flags } = invocation;
  const stop = interruption();
  const { view, proposal } = await plan({
    attended: false,
    signal: stop.signal,
    onEntry(entry, view) {
      if (flags.events) out.json(entry, { compact: true });
      const line = entry.type !== "plan.made" && entry.type !== "run.stopped" && describeEntry(entry, view);
      if (line) err.line(line);
    },
  }).finally(() => stop[Symbol.dispose]());
  if (!proposal) {
    if (flags.json) out.json(resultOf(view), { compact: flags.events });
    err.line(toned("bad", ifUnplanned), view.stop?.error ?? "");
    return exitStatusOf(view);
  }
  if (!flags.dryRun) return await decide(invocation, proposal);
  show(invocation, proposal);
  printJson(invocation, proposal);
  await jobs.declineJob(await invocation.service(), proposal.job.id);
  return EXIT.done;
}

async function accept(invocation: CliInvocation<AcceptFlags>): Promise<number> {
  return await decide(invocation, await jobs.proposalFor(await invocation.service(), invocation.args[0] ?? ""));
}

async function decide(invocation: CliInvocation<AcceptFlags>, proposal: jobs.Proposal): Promise<number> {
  const { terminal, flags } = invocation;
  const service = await invocation.service();
  const isNew = proposal.job.status === "draft";
  const unchanged = isNew ? "The job has not been added." : "The job stays as it was.";
  show(invocation, proposal);

  if (!flags.yes && !terminal.attended) {
    printJson(invocation, proposal);
    terminal.err.line(
      toned("warning", unchanged),
      ` Approve this with: ${
        jobs.commandFor("accept", isNew ? proposal.job : jobs.viewJob(service, proposal.job.id))
      } --yes`,
    );
    return EXIT.waiting;
  }
  if (!flags.yes && !await terminal.confirm(isNew ? "Add this job?" : "Change the job to this?")) {
    await jobs.declineJob(service, proposal.job.id);
    printJson(invocation, proposal);
    terminal.err.line(unchanged);
    return EXIT.interrupted;
  }

  const job = await jobs.acceptJob(service, proposal.job.id, proposal.id);
  printJson(invocation, { ...proposal, job });
  const done = isNew ? `Added ${job.name}.` : `Changed ${job.name}.`;
  if (!flags.json && !flags.events) terminal.out.line(`${done} Next: `, jobs.describeNext(job));
  await offerToStoreKeys(terminal, service, flags);
  warnIfNoScheduler(terminal, service);
  return EXIT.done;
}

function show({ terminal: { err } }: CliInvocation, { job, lines }: jobs.Proposal): void {
  err.lines([toned("heading", `Job ${job.name}`), ...lines.map((line) => `  ${line}`)]);
}

function printJson({ terminal, flags }: CliInvocation<OutputFlags>, proposal: jobs.Proposal): void {
  if (flags.json) terminal.out.json(jobs.termsOf(proposal), { compact: flags.events });
}
