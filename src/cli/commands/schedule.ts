import { Option } from "commander";
import * as jobs from "../../service/jobs.ts";
import { InputError } from "../../base/errors.ts";
import { formatUsd, oneLine } from "../../base/text.ts";
import type { Line } from "../../protocol/describe_entry.ts";
import { type CliCommand, type CliInvocation, EXIT, type OutputFlags } from "../command.ts";
import { positiveInteger } from "../flags.ts";
import { toned } from "../output.ts";
import { present, printOutcome } from "../present.ts";
import { warnIfNoScheduler } from "../scheduler.ts";
import { interruption } from "../terminal.ts";
import { defineScheduleAdd, WHEN_HELP, ZONE_HELP } from "./schedule_add.ts";

const MAX_PREVIEW = 100_000;
const NOTICE_CHARS = 200;

export default function define(command: CliCommand): void {
  const onJob = (name: string, does: string): CliCommand =>
    command.subcommand(name, does, "scraper").jsonFlag().argument("<job>", "its name or id");
  // Scripts pass --yes to any command that might ask, so it is accepted where it has no effect.
  const yes = (): Option => new Option("-y, --yes").hideHelp();

  defineScheduleAdd(command);
  command.subcommand("list", "list the jobs", "--json", { isDefault: true }).handle(list).jsonFlag();
  onJob("show", "show a job's plan, slots, cost and last job run").handle(show);
  command.subcommand("history", "show what became of each slot", "scraper").handle(history).jsonFlag()
    .argument("[job]", "default: all of them")
    .option("-n, --limit <n>", "how many entries (default: 20, or 1000 with --json)", positiveInteger);
  onJob("pause", "stop a job from running").handle(pause);
  onJob("resume", "let a paused job run again").handle(resume);
  onJob("remove", "remove a job and its history").handle(remove).addOption(yes());
  onJob("run", "run a job now").handle(run).addOption(yes()).option("--plain", "print plain lines on a terminal too");
  command.subcommand("tick", "run what is due, wait for it, and exit", "--json").handle(runWhatIsDue).jsonFlag();
  command.subcommand("preview", "show the coming slots of a schedule", '"30 7 * * 1-5" --tz Europe/Berlin')
    .handle(preview).jsonFlag().argument("<when>", WHEN_HELP)
    .option("--tz <zone>", ZONE_HELP)
    .option("--from <iso>", "start after this time instead of now")
    .option("--count <n>", "how many (default: 5)", positiveInteger);
}

async function list({ terminal, flags, service }: CliInvocation): Promise<void> {
  const { out, err } = terminal;
  const all = jobs.listJobs(await service());
  if (flags.json) return out.json(all);
  if (all.length === 0) return err.line('No jobs yet. Add one: agentcore schedule add "daily at 9" "task"');
  const shared = all.some(({ user }) => user !== all[0]?.user);
  out.table([
    ["JOB", "WHEN", "NEXT", "LAST"].map((title) => toned("heading", title)),
    ...all.map((job) => [
      shared ? `${job.name} (${job.user})` : job.name,
      `${job.schedule} (${job.tz})`,
      jobs.describeNext(job),
      job.last_firing ? jobs.describeOutcome(job.last_firing) : "",
    ]),
  ]);
  err.lines(all.flatMap(remarksOn));
  if (all.some(({ status }) => status === "active")) warnIfNoScheduler(terminal, await service());
}

function remarksOn(job: jobs.JobSummary): string[] {
  return [
    ...jobs.describeTroubles(job).map((trouble) => `${job.name}: ${trouble}`),
    ...job.last_firing?.status === "waiting"
      ? [`${job.name}: A job run waits for approval. See it with: agentcore show ${job.last_firing.run}`]
      : [],
    ...job.repair_offered
      ? [`${job.name}: A repaired plan is on offer. See it with: ${jobs.commandFor("accept", job)}`]
      : [],
  ];
}

async function show({ args: [name = ""], terminal: { out }, flags, service }: CliInvocation): Promise<void> {
  const terms = await jobs.showJob(await service(), name);
  if (flags.json) return out.json(jobs.termsOf(terms));
  const { job, lines } = terms;
  out.lines([toned("heading", `Job ${job.name} (${job.status})`), ...lines.map((line) => `  ${line}`)]);
  if (job.last_firing) out.line("  Last: ", ...headlineOf(job.last_firing));
}

async function history(
  { terminal: { out, err }, args: [job], flags, service }: CliInvocation<{ json?: boolean; limit?: number }>,
): Promise<void> {
  const rows = jobs.jobHistory(await service(), { job, limit: flags.limit ?? (flags.json ? 1000 : 20) });
  if (flags.json) return out.json(rows);
  if (rows.length === 0) return err.line("No slot has come due yet.");
  for (const row of rows) {
    out.line(...headlineOf(row));
    for (const notice of row.notices) {
      out.line("    notice, ", jobs.describeNotice(notice), ": ", oneLine(notice.text, NOTICE_CHARS));
    }
  }
}

function headlineOf(row: jobs.HistoryRow): (string | Line)[] {
  const facts = row.run ? ` · ${formatUsd(row.cost_usd)} · run ${row.run}` : "";
  return [`${jobs.describeSlots(row)}  ${row.job}  `, jobs.describeOutcome(row), toned("quiet", facts)];
}

async function pause({ args: [name = ""], result, service }: CliInvocation): Promise<void> {
  const job = jobs.pauseJob(await service(), name);
  result(job, `Paused ${job.name}. Go on with: ${jobs.commandFor("resume", job)}`);
}

async function resume({ terminal, args: [name = ""], flags, service }: CliInvocation): Promise<void> {
  const job = jobs.resumeJob(await service(), name);
  if (flags.json) terminal.out.json(job);
  else terminal.out.line(`Resumed ${job.name}. Next: `, jobs.describeNext(job));
  if (job.status === "active") warnIfNoScheduler(terminal, await service());
}

async function remove({ args: [name = ""], result, service }: CliInvocation): Promise<void> {
  const job = await jobs.removeJob(await service(), name);
  result(job, `Removed ${job.name}. Its runs and files are kept.`);
}

async function run(invocation: CliInvocation<OutputFlags>): Promise<number> {
  const service = await invocation.service();
  const job = jobs.viewJob(service, invocation.args[0] ?? "");
  const view = await present(invocation, (watch) => jobs.runJobHere(service, job.id, watch));
  const exitStatus = await printOutcome(invocation, view);
  const allow = jobs.commandToAllowHosts(job, view.stop?.error ?? "", view.request.allowHost);
  if (allow) invocation.terminal.err.line(`To allow the connection in every job run: ${allow}`);
  return exitStatus;
}

/** Only notices go to standard output, so that cron mails just those. A failed job run does not fail the tick. */
async function runWhatIsDue({ terminal: { out, err }, flags, service }: CliInvocation): Promise<number> {
  using stop = interruption();
  const { rows, notices, problems } = await jobs.tick(await service(), stop.signal);
  if (flags.json) out.json(rows);
  for (const row of flags.json ? [] : rows) {
    const notice = row.notices.at(-1);
    err.line(...headlineOf(row), ...notice ? [" · notice ", jobs.describeNotice(notice)] : []);
  }
  if (!flags.json) out.lines(notices);
  err.lines(problems.map((problem) => toned("bad", problem)));
  return stop.signal.aborted ? EXIT.interrupted : problems.length > 0 ? EXIT.failed : EXIT.done;
}

type PreviewFlags = { json?: boolean; tz?: string; from?: string; count?: number };

function preview({ terminal: { out, err }, args: [text = ""], flags }: CliInvocation<PreviewFlags>): void {
  const { from, count = 5 } = flags;
  const zone = jobs.readZone(flags.tz);
  const fromMs = from === undefined ? Date.now() : jobs.readInstant(from, zone);
  if (fromMs === undefined) throw new InputError(`--from ${from}: give a time such as 2027-03-01T09:00:00Z.`);
  if (count > MAX_PREVIEW) throw new InputError(`--count can be ${MAX_PREVIEW} at most.`);
  const when = jobs.readWhen(text, zone, fromMs);
  const slots = jobs.nextSlots(when, fromMs, count);
  if (slots.length === 0 && when.kind === "cron") throw new InputError(`No date fits the schedule "${text}".`);

  if (flags.json) return out.json(slots.map((ms) => new Date(ms).toISOString()));
  out.line(toned("heading", `${jobs.describeWhen(when)} (${zone})`));
  out.lines(slots.map((ms) => `${jobs.describeSlot(ms, zone)} ${jobs.inZone(ms, zone).offset}`));
  if (slots.length === 0) err.line("That time has passed.");
}
