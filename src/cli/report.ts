/** How a run that has stopped is printed. */
import type { Approval } from "../protocol/approval.ts";
import { describeCard } from "../protocol/describe_card.ts";
import { describeChanges, describeEnding, type Line, nextStep, otherFindings } from "../protocol/describe_entry.ts";
import type { FileChange } from "../protocol/events.ts";
import type { RunView } from "../protocol/run_view.ts";
import { toned } from "./output.ts";

const SHOWN_FILES = 30;

export function changeLines(files: FileChange[]): Line[] {
  return describeChanges(files, SHOWN_FILES);
}

/** Without the plan itself, which has been printed before its card. */
export function cardLines(approval: Approval, view: RunView): (Line | string)[] {
  const { title, lines } = describeCard(approval, view);
  return [toned("warning", title), ...approval.card.kind === "plan" ? [] : lines.map((line) => `  ${line}`)];
}

/** Everything but the answer: files, verdict, cost, and what went wrong or is waited for. */
export function outcomeLines(view: RunView): (Line | string)[] {
  const { status, stop } = view;
  const next = nextStep(view);
  return [
    ...changeLines(view.files),
    ...status === "waiting" ? [...view.approvals.values()].flatMap((approval) => cardLines(approval, view)) : [],
    ...stop?.error ? [toned(status === "failed" ? "bad" : "warning", stop.error)] : [],
    ...otherFindings(view).map((finding) => `- ${finding}`),
    describeEnding(view),
    ...next ? [next] : [],
  ];
}
