/** How a run that has stopped is printed. */
import type { Approval } from "../protocol/approval.ts";
import { describeCard } from "../protocol/describe_card.ts";
import {
  describeAudit,
  describeChange,
  describeCost,
  type Line,
  nextStep,
  STATUS_LOOKS,
} from "../protocol/describe_entry.ts";
import type { FileChange } from "../protocol/events.ts";
import type { RunView } from "../protocol/run_view.ts";
import { count } from "../protocol/text.ts";
import { toned } from "./output.ts";

const SHOWN_FILES = 30;

export function changeLines(files: FileChange[]): (Line | string)[] {
  const more = files.length - SHOWN_FILES;
  return [...files.slice(0, SHOWN_FILES).map(describeChange), ...more > 0 ? [`… and ${count(more, "more file")}`] : []];
}

/** Without the plan itself, which has been printed before its card. */
export function cardLines(approval: Approval, view: RunView): (Line | string)[] {
  const { title, lines } = describeCard(approval, view);
  return [toned("warning", title), ...approval.card.kind === "plan" ? [] : lines.map((line) => `  ${line}`)];
}

/** Everything but the answer: files, verdict, cost, and what went wrong or is waited for. */
export function outcomeLines(view: RunView): (Line | string)[] {
  const { audit, status, stop } = view;
  const { mark, tone } = STATUS_LOOKS[status];
  const facts = [audit && `audit ${describeAudit(audit, view)}`, describeCost(view), `run ${view.id}`].filter(Boolean);
  const findings = audit?.findings.filter((finding) => !stop?.error?.includes(finding)) ?? [];
  const next = nextStep(view);
  return [
    ...changeLines(view.files),
    ...status === "waiting" ? [...view.approvals.values()].flatMap((approval) => cardLines(approval, view)) : [],
    ...stop?.error ? [toned(status === "failed" ? "bad" : "warning", stop.error)] : [],
    ...findings.map((finding) => `- ${finding}`),
    toned(tone, `${mark} ${status}${view.undone ? ", undone" : ""} · ${facts.join(" · ")}`),
    ...next ? [next] : [],
  ];
}
