import type { Line } from "../../protocol/describe_entry.ts";
import { InputError } from "../../protocol/errors.ts";
import { formatUsd, oneLine } from "../../protocol/text.ts";
import { nextSlots } from "../../schedule/slots.ts";
import { inZone, readInstant, readWhen, readZone } from "../../schedule/when.ts";
import { describeSlot, describeWhen } from "../../schedule/words.ts";
import { runJobHere, tick as fireWhatIsDue } from "../../service/firing/tick.ts";
import {
  type HistoryRow,
  jobHistory,
  type JobSummary,
  listJobs,
  pauseJob,
  removeJob,
  resumeJob,
} from "../../service/jobs/jobs.ts";
import { commandFor, describeNext, describeNotice, describeOutcome, describeSlots } from "../../service/jobs/words.ts";
import type { OutputFlags } from "../flags.ts";
import { EXIT, exitStatusOf, type Invocation } from "../invocation.ts";
import { toned } from "../output.ts";
import { present, printOutcome } from "../present.ts";
import { interruption } from "../terminal.ts";
import { warnIfNothingFires } from "./schedule_report.ts";

const MAX_PREVIEW = 100_000;
const NOTICE_CHARS = 200;

export async function list({ terminal, flags, service }: Invocation): Promise<void> {
  const { out, err } = terminal;
  const jobs = listJobs(await service());
  if (flags.json) return out.json(jobs);
  if (jobs.length === 0) return err.line('No jobs yet. Add one: agentcore schedule add "daily at 9" "task"');
  const shared = jobs.some(({ user }) => user !== jobs[0]?.user);
  out.table([
    ["JOB", "WHEN", "NEXT", "LAST"].map((title) => toned("heading", title)),
    ...jobs.map((job) => [
      shared ? `${job.name} (${job.user})` : job.name,
      `${job.schedule} (${job.tz})`,
      describeNext(job),
      job.last_firing ? describeOutcome(job.last_firing) : "",
    ]),
  ]);
  err.lines(jobs.flatMap(remarksOn));
  if (jobs.some(({ status }) => status === "active")) warnIfNothingFires(terminal, await service());
}

function remarksOn(job: JobSummary): string[] {
  return [
    ...job.paused_because ? [`${job.name}: ${job.paused_because}`] : [],
    ...job.repair_offered
      ? [`${job.name}: A repaired plan is on offer. See it with: ${commandFor("accept", job)}`]
      : [],
  ];
}

export async function history(
  { terminal: { out, err }, args: [job], flags, service }: Invocation<{ json?: boolean; limit?: number }>,
): Promise<void> {
  const rows = jobHistory(await service(), { job, limit: flags.limit ?? (flags.json ? 1000 : 20) });
  if (flags.json) return out.json(rows);
  if (rows.length === 0) return err.line("No slot has come due yet.");
  for (const row of rows) {
    out.line(...headlineOf(row));
    for (const notice of row.notices) {
      out.line("    notice, ", describeNotice(notice), ": ", oneLine(notice.text, NOTICE_CHARS));
    }
  }
}

function headlineOf(row: HistoryRow): (string | Line)[] {
  const facts = row.run ? ` · ${formatUsd(row.cost_usd)} · run ${row.run}` : "";
  return [`${describeSlots(row)}  ${row.job}  `, describeOutcome(row), toned("quiet", facts)];
}

export async function pause({ terminal: { out }, args: [name = ""], flags, service }: Invocation): Promise<void> {
  const job = pauseJob(await service(), name);
  if (flags.json) out.json(job);
  else out.line(`Paused ${job.name}. Go on with: ${commandFor("resume", job)}`);
}

export async function resume({ terminal, args: [name = ""], flags, service }: Invocation): Promise<void> {
  const job = resumeJob(await service(), name);
  if (flags.json) terminal.out.json(job);
  else terminal.out.line(`Resumed ${job.name}. Next: `, describeNext(job));
  if (job.status === "active") warnIfNothingFires(terminal, await service());
}

export async function remove({ terminal: { out }, args: [name = ""], flags, service }: Invocation): Promise<void> {
  const job = await removeJob(await service(), name);
  if (flags.json) out.json(job);
  else out.line(`Removed ${job.name}. Its runs and files are kept.`);
}

export async function run(invocation: Invocation<OutputFlags>): Promise<number> {
  const service = await invocation.service();
  const view = await present(invocation, (watch) => runJobHere(service, invocation.args[0] ?? "", watch));
  await printOutcome(invocation, view);
  return exitStatusOf(view);
}

/** Only notices go to standard output, so that cron mails just those. A firing that fails is no failure of the tick. */
export async function tick({ terminal: { out, err }, flags, service }: Invocation): Promise<number> {
  using stop = interruption();
  const { rows, notices, problems } = await fireWhatIsDue(await service(), stop.signal);
  if (flags.json) out.json(rows);
  for (const row of flags.json ? [] : rows) {
    const notice = row.notices.at(-1);
    err.line(...headlineOf(row), ...notice ? [" · notice ", describeNotice(notice)] : []);
  }
  if (!flags.json) out.lines(notices);
  err.lines(problems.map((problem) => toned("bad", problem)));
  return stop.signal.aborted ? EXIT.interrupted : problems.length > 0 ? EXIT.failed : EXIT.done;
}

type PreviewFlags = { json?: boolean; tz?: string; from?: string; count?: number };

export function preview({ terminal: { out, err }, args: [text = ""], flags }: Invocation<PreviewFlags>): void {
  const { from, count = 5 } = flags;
  const zone = readZone(flags.tz);
  const fromMs = from === undefined ? Date.now() : readInstant(from, zone);
  if (fromMs === undefined) throw new InputError(`--from ${from}: give a time such as 2027-03-01T09:00:00Z.`);
  if (count > MAX_PREVIEW) throw new InputError(`--count can be ${MAX_PREVIEW} at most.`);
  const when = readWhen(text, zone, fromMs);
  const slots = nextSlots(when, fromMs, count);
  if (slots.length === 0 && when.kind === "cron") throw new InputError(`No date fits the schedule "${text}".`);

  if (flags.json) return out.json(slots.map((ms) => new Date(ms).toISOString()));
  out.line(toned("heading", `${describeWhen(when)} (${zone})`));
  out.lines(slots.map((ms) => `${describeSlot(ms, zone)} ${inZone(ms, zone).offset}`));
  if (slots.length === 0) err.line("That time has passed.");
}
