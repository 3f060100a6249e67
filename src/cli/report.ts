/** How a run that has stopped is printed. */
import type { Approval } from "../protocol/approval.ts";
import { describeCard } from "../protocol/describe_card.ts";
import { describeChanges, describeEnding, type Line, nextStep, otherFindings } from "../protocol/describe_entry.ts";
import type { RunView } from "../protocol/run_view.ts";
import { toned } from "./output.ts";
import { withCachesFolded } from "./tool_caches.ts";

export const SHOWN_FILES = 30;

/** Without the plan itself, which has been printed before its card. */
export function cardLines(approval: Approval, view: RunView): (Line | string)[] {
  const { title, lines } = describeCard(approval, view);
  return [toned("warning", title), ...approval.card.kind === "plan" ? [] : lines.map((line) => `  ${line}`)];
}

/** With no menu on the screen, a question's options must be listed. */
function parkedLines(approval: Approval, view: RunView): (Line | string)[] {
  const options = describeCard(approval, view).choices.filter(({ answer }) => answer.text !== undefined);
  return [...cardLines(approval, view), ...options.map(({ label }) => `  - ${label}`)];
}

/** Everything but the answer: files, verdict, cost, and what went wrong or is waited for. */
export function outcomeLines(view: RunView): (Line | string)[] {
  const { status, stop } = view;
  const next = nextStep(view);
  return [
    ...describeChanges(withCachesFolded(view.files), SHOWN_FILES),
    ...status === "waiting" ? [...view.approvals.values()].flatMap((approval) => parkedLines(approval, view)) : [],
    ...stop?.error ? [toned(status === "failed" ? "bad" : "warning", stop.error)] : [],
    ...otherFindings(view).map((finding) => `- ${finding}`),
    describeEnding(view),
    ...next ? [next] : [],
  ];
}
