/** Jobs and their history in words, the same for every front end. */
import { type Line, STATUS_LOOKS } from "../../protocol/describe_entry.ts";
import { count, oneLine } from "../../protocol/text.ts";
import { spellDuration } from "../../schedule/duration.ts";
import { describeSlot } from "../../schedule/words.ts";
import type { NotifyRule, SentNotice } from "../../store/jobs.ts";
import type { HistoryRow, JobSummary } from "./views.ts";

const REASON_CHARS = 100;

const NOTIFY_WORDS: Record<NotifyRule, string> = {
  always: "after every firing",
  failure: "when a firing fails",
  change: "when the tools' output changes, or a firing fails",
};

/** `slots` are the coming ones to name. */
export function describeJob(job: JobSummary, slots: string[] = job.next_at ? [job.next_at] : []): string[] {
  const window = spellDuration(job.catch_up_seconds * 1000);
  return [
    `When: ${job.schedule} (${job.tz})`,
    ...slots.length > 0 ? [`Next: ${slots.map((slot) => describeSlot(Date.parse(slot), job.tz)).join(", ")}`] : [],
    ...job.paused_because ? [job.paused_because] : [],
    `Catch-up: ${job.catch_up_seconds > 0 ? `one firing, up to ${window} late` : "none"}`,
    `Notify: ${NOTIFY_WORDS[job.notify]}`,
  ];
}

/** In the job's time zone. */
export function describeSlots(row: Pick<HistoryRow, "first_slot" | "slot" | "tz">): string {
  return [...new Set([row.first_slot, row.slot])].map((slot) => describeSlot(Date.parse(slot), row.tz)).join(" to ");
}

export function describeOutcome({ outcome, status, slots, reason, changed }: HistoryRow): Line {
  const why = reason ? `: ${oneLine(reason, REASON_CHARS)}` : "";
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

/** How far a notice has got. */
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
