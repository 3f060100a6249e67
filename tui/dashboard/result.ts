import { describeCard } from "../../src/protocol/describe_card.ts";
import { auditOf, describeAudit, describeChanges, describeCost } from "../../src/protocol/describe_entry.ts";
import { cardsOf, type RunView, titleOf } from "../../src/protocol/run_view.ts";
import { excerpt } from "../../src/base/text.ts";
import { answerRows } from "../run/answer.ts";
import { markOf, statusOf } from "../run/status.ts";
import { rowsOf, rowsOfLine, span, type TextRow } from "../text/rows.ts";
import { facts, section } from "./sections.ts";

const TASK_CHARS = 1000;

/** What a run was asked, and what has come of it. */
export function resultRows(view: RunView, width: number): TextRow[] {
  const { stop, parent, files } = view;
  const audit = auditOf(view);
  const status = statusOf(view);
  return [
    ...facts({
      Status: [markOf(status), span(` ${status}${view.undone ? ", undone" : ""}`)],
      Audit: audit && describeAudit(audit, view),
      Cost: describeCost(view),
      Folder: view.workspace,
      Project: view.project,
      "Fork of": parent && `${parent.run}, at ${parent.node}`,
      Chat: view.request.chat?.id,
    }),
    ...section("Task", rowsOf(excerpt(titleOf(view), TASK_CHARS))),
    ...section("Waits for", cardsOf(view).flatMap((card) => rowsOf(describeCard(card, view).title, "warning"))),
    ...section("Why it stopped", stop?.error ? rowsOf(stop.error, status === "failed" ? "bad" : "warning") : []),
    ...section("Findings", audit?.findings.flatMap((finding) => rowsOf(`- ${finding}`)) ?? []),
    ...section("Answer", answerRows(view, width - 2)),
    ...section("Files", describeChanges(files).flatMap(rowsOfLine)),
  ];
}
