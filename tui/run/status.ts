/** Where a run stands: its stage, its time and its money. */
import { STATUS_LOOKS } from "../../src/protocol/describe_entry.ts";
import { type RunStatus, STAGES } from "../../src/protocol/events.ts";
import { type NodeStatus, type RunView, titleOf } from "../../src/protocol/run_view.ts";
import { formatDuration, formatUsd, oneLine } from "../../src/protocol/text.ts";
import { joined, type Row, type Span, span, spread } from "../text/rows.ts";
import { gauge } from "../widgets/panel.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
/** Each turn makes Ink render the whole screen again, and a key has to wait for that. */
const SPINNER_TURN_MS = 250;

export function markOf(status: RunStatus | NodeStatus): Span {
  if (status === "running") return span(SPINNER.charAt(Date.now() / SPINNER_TURN_MS % SPINNER.length), "accent");
  return span(STATUS_LOOKS[status].mark, STATUS_LOOKS[status].tone);
}

/** A run whose process stays with it is `running` even while it asks. To the user it is waiting. */
export function statusOf({ status, approvals }: RunView): RunStatus {
  return status === "running" && approvals.size > 0 ? "waiting" : status;
}

/** A clock that is still going shows whole seconds, which is calmer. */
export function timeSince(startMs: number): string {
  const ms = Math.max(0, Date.now() - startMs);
  return ms < 59_000 ? `${Math.floor(ms / 1000)}s` : formatDuration(Math.max(ms, 60_000));
}

export function stagesOf(view: RunView): Row {
  const current = STAGES.indexOf(view.stage ?? "classify");
  const stages = STAGES.map((stage, index): Row => {
    if (index > current) return [span(`○ ${stage}`, "quiet")];
    if (index === current && view.status !== "done") return [markOf(statusOf(view)), span(` ${stage}`, "heading")];
    const skipped = stage === "audit" && (view.audit?.verdict ?? "skipped") === "skipped";
    return [markOf(skipped ? "skipped" : "done"), span(` ${stage}`)];
  });
  return joined(stages, span("  "));
}

function budgetOf({ costUsd, costEstimated, budgetUsd }: RunView): Row {
  const spent = span((costEstimated ? "~" : "") + formatUsd(costUsd));
  if (budgetUsd === undefined) return [spent];
  return [...gauge(costUsd / budgetUsd, 10), span(" "), spent, span(` of ${formatUsd(budgetUsd)}`, "quiet")];
}

/** Two rows. `sinceMs` is when its clock started. */
export function headerOf(view: RunView, width: number, sinceMs = view.createdAt): Row[] {
  const time = view.status === "running" ? timeSince(sinceMs) : formatDuration(view.updatedAt - sinceMs);
  const mock = view.request.mock ? [span("--mock: no real model ", "warning")] : [];
  const title = [span(" "), ...mock, span(oneLine(titleOf(view), width), "heading")];
  return [
    spread(title, [span(" "), ...budgetOf(view), span(" ")], width),
    spread([span(" "), ...stagesOf(view)], [span(`${time} · ${view.id} `, "quiet")], width),
  ];
}
