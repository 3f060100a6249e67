/** Jobs and their history in words, the same for every front end. */
import { type Line, STATUS_LOOKS } from "../protocol/describe_entry.ts";
import { count, oneLine, plainShellWord } from "../base/text.ts";
import { spellDuration } from "./when/duration.ts";
import { describeSlot } from "./when/describe_when.ts";
import type { NotifyRule, SentNotice } from "./store.ts";
import type { HistoryRow, JobSummary } from "./summaries.ts";

const REASON_CHARS = 100;
/** Python names the error after its frames, which would fill the line. */
const PYTHON_FRAMES = /^Traceback \(most recent call last\):\n(?: .*\n)+/gm;
/** The sandbox's advice is for `agentcore run`. */
const HOST_ADVICE = / To allow it, run with --allow-host ([\w.:[\]-]+)/g;

const NOTIFY_WORDS: Record<NotifyRule, string> = {
  always: "after every job run",
  failure: "when a job run fails",
  change: "when something has changed, or a job run fails",
};

/** `slots` are the coming slots to list. */
export function describeJob(job: JobSummary, slots: string[] = job.next_at ? [job.next_at] : []): string[] {
  const window = spellDuration(job.catch_up_seconds * 1000);
  const rules = [
    `Catch-up: ${job.catch_up_seconds > 0 ? `one job run, up to ${window} late` : "none"}`,
    `Notify: ${NOTIFY_WORDS[job.notify]}`,
  ];
  return [
    `When: ${job.schedule} (${job.tz})`,
    ...slots.length > 0 ? [`Next: ${slots.map((slot) => describeSlot(Date.parse(slot), job.tz)).join(", ")}`] : [],
    ...describeTroubles(job),
    ...job.reminder === null ? rules : [],
  ];
}

export function describeWork({ reminder, task }: JobSummary): string {
  return reminder === null ? `Task: ${task}` : `Reminder: ${reminder}`;
}

/** Why the user may not be hearing from the job. */
export function describeTroubles({ paused_because, down_since, undelivered, tz }: JobSummary): string[] {
  const down = down_since &&
    `A site or a model has been down since ${describeSlot(Date.parse(down_since), tz)}. It keeps trying.`;
  return [paused_because, down, undelivered > 0 && `${count(undelivered, "notice")} not delivered.`]
    .filter((line) => typeof line === "string");
}

/** In the job's time zone. */
export function describeSlots(row: Pick<HistoryRow, "first_slot" | "slot" | "tz">): string {
  return [...new Set([row.first_slot, row.slot])].map((slot) => describeSlot(Date.parse(slot), row.tz)).join(" to ");
}

export function describeOutcome({ outcome, status, slots, reason, changed }: HistoryRow): Line {
  const why = reason ? `: ${oneLine(withoutHostAdvice(reason).replace(PYTHON_FRAMES, ""), REASON_CHARS)}` : "";
  if (outcome !== "run") {
    const text = `– ${outcome}${slots > 1 ? ` ${count(slots, "slot")}` : ""}${why}`;
    return { tone: outcome === "missed" ? "warning" : "quiet", text };
  }
  const { mark, tone } = STATUS_LOOKS[status ?? "pending"];
  const notes = [
    status ?? "starting",
    changed !== null && (changed ? "changed" : "unchanged"),
    slots === 0 && "by hand",
  ];
  return { tone, text: `${mark} ${notes.filter(Boolean).join(", ")}${why}` };
}

/**
 * The command that lets a job reach the hosts that were refused in `error`. It repeats those that are `allowed`, because
 * `schedule edit` replaces the list.
 */
export function commandToAllowHosts(job: { name: string }, error: string, allowed: string[] = []): string | undefined {
  const refused = [...error.matchAll(HOST_ADVICE)].map(([, host = ""]) => host);
  if (refused.length === 0) return undefined;
  const flags = [...new Set([...allowed, ...refused])].map((host) => `--allow-host ${plainShellWord(host)}`);
  return [commandFor("edit", job), ...flags].join(" ");
}

export function withoutHostAdvice(error: string): string {
  return error.replace(HOST_ADVICE, "");
}

/** Whether a notice has been delivered. */
export function describeNotice({ state, error, printed }: SentNotice): Line {
  if (state === "failed") return { tone: "bad", text: `not delivered${error ? `: ${error}` : ""}` };
  if (state === "sent") return { tone: "good", text: "delivered" };
  return { tone: "quiet", text: printed ? "printed by a tick" : "not delivered yet" };
}

/** A command line that can be pasted. */
export function commandFor(subcommand: string, { name }: { name: string }): string {
  return `agentcore schedule ${subcommand} ${name.includes(" ") ? `"${name}"` : name}`;
}

/** The job's next slot, or why it has none. */
export function describeNext({ next_at, tz, status }: JobSummary): Line {
  if (next_at) return { tone: "plain", text: describeSlot(Date.parse(next_at), tz) };
  return { tone: status === "paused" ? "warning" : "quiet", text: status };
}
