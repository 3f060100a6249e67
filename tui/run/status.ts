/** Where a run stands: its stage, its time and its money. */
import { formatDuration, formatUsd, oneLine } from "../../src/base/text.ts";
import { STATUS_LOOKS, VERDICT_WORDS } from "../../src/protocol/describe_entry.ts";
import { type RunStatus, type Stage, STAGES } from "../../src/protocol/events.ts";
import { type NodeStatus, type RunView, titleOf } from "../../src/protocol/run_view.ts";
import { joined, span, spread, type StyledSpan, type TextRow } from "../text/rows.ts";
import { gauge } from "../widgets/panel.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
/** Each turn makes Ink render the whole screen again, and a key has to wait for that. */
const SPINNER_TURN_MS = 250;

export function markOf(status: RunStatus | NodeStatus): StyledSpan {
  if (status === "running") return span(SPINNER.charAt(Date.now() / SPINNER_TURN_MS % SPINNER.length), "accent");
  return span(STATUS_LOOKS[status].mark, STATUS_LOOKS[status].tone);
}

/** A run that still has its process is `running` while it waits for an approval. The user sees it as waiting. */
export function statusOf({ status, approvals }: RunView): RunStatus {
  return status === "running" && approvals.size > 0 ? "waiting" : status;
}

/** A clock that is still going shows whole seconds, which is calmer. */
export function timeSince(startMs: number): string {
  const ms = Math.max(0, Date.now() - startMs);
  return ms < 59_000 ? `${Math.floor(ms / 1000)}s` : formatDuration(Math.max(ms, 60_000));
}

export function stagesOf(view: RunView): TextRow {
  const current = STAGES.indexOf(view.stage ?? "classify");
  const stages = STAGES.map((stage, index): TextRow => {
    if (index > current) return [span(`○ ${stage}`, "quiet")];
    if (index === current && view.status !== "done") return [markOf(statusOf(view)), span(` ${stage}`, "heading")];
    if (view.status === "failed" && hasFailedIn(stage, view)) return [markOf("failed"), span(` ${stage}`)];
    const skipped = stage === "audit" && (view.audit?.verdict ?? "skipped") === "skipped";
    return [markOf(skipped ? "skipped" : "done"), span(` ${skipped ? VERDICT_WORDS.skipped : stage}`)];
  });
  return joined(stages, span("  "));
}

/** A run may go on to a later stage after a failure, in the hope of a repair. */
function hasFailedIn(stage: Stage, { nodes, audit }: RunView): boolean {
  if (stage === "audit") return audit?.verdict === "fail";
  return stage === "execute" && nodes.values().some(({ status }) => status === "failed");
}

function budgetOf({ costUsd, costEstimated, budgetUsd }: RunView): TextRow {
  const spent = span((costEstimated ? "~" : "") + formatUsd(costUsd));
  if (budgetUsd === undefined) return [spent];
  return [...gauge(costUsd / budgetUsd, 10), span(" "), spent, span(` of ${formatUsd(budgetUsd)}`, "quiet")];
}

/** Two rows. `sinceMs` is when its clock started. */
export function headerOf(view: RunView, width: number, sinceMs = view.createdAt): TextRow[] {
  const time = view.status === "running" ? timeSince(sinceMs) : formatDuration(view.updatedAt - sinceMs);
  const mock = view.request.mock ? [span("--mock: no real model ", "warning")] : [];
  const title = [span(" "), ...mock, span(oneLine(titleOf(view), width), "heading")];
  return [
    spread(title, [span(" "), ...budgetOf(view), span(" ")], width),
    spread([span(" "), ...stagesOf(view)], [span(`${time} · ${view.id} `, "quiet")], width),
  ];
}
