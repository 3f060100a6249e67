/** Everything that the journal knows about a node, and a run's log. */
import { visible } from "../../src/base/terminal_text.ts";
import { formatNumber, formatUsd, withoutLastNewline } from "../../src/base/text.ts";
import { timeOfDay } from "../../src/base/time.ts";
import { describeCall, describeCheck } from "../../src/protocol/describe_card.ts";
import { describeEntry, detailsOf } from "../../src/protocol/describe_entry.ts";
import type { Entry } from "../../src/protocol/events.ts";
import { isToolNode, type PlanNode } from "../../src/protocol/plan.ts";
import type { NodeView, RunView } from "../../src/protocol/run_view.ts";
import { cardRows } from "../run/cards.ts";
import { timeOf } from "../run/graph.ts";
import { markOf } from "../run/status.ts";
import { indent, rowsOf, rowsOfLine, span, type TextRow } from "../text/rows.ts";
import type { RunJournal } from "./feed.ts";
import { facts, section } from "./sections.ts";

export function inspectorRows({ view, entries }: RunJournal, inspected: NodeView): TextRow[] {
  const { node, status, model, costUsd, output, error } = inspected;
  const own = entries.filter((entry) => "node" in entry && entry.node === node.id);
  // A card's answer may have changed the arguments.
  const call = isToolNode(node) ? own.findLast((entry) => entry.type === "tool.started") ?? node : undefined;
  const stderr = call && own.findLast((entry) => entry.type === "tool.finished")?.stderr;
  const file = own.findLast((entry) => entry.type === "node.finished")?.file;
  const text = (text: string | undefined, tone: "plain" | "warning" | "bad"): TextRow[] =>
    text ? rowsOf(withoutLastNewline(text), tone) : [];
  return [
    ...facts({
      Status: status === "running"
        ? "running"
        : [markOf(status), span(` ${status}  `), span(timeOf(inspected), "quiet")],
      Tool: call?.tool,
      Model: model && `${model}, ${formatUsd(costUsd)}`,
      Tokens: tokensOf(own),
      After: node.needs.join(", "),
    }),
    ...section("Error", text(error, "bad")),
    ...section("Arguments", call ? cardRows(describeCall(call).slice(1).map((line) => visible(line).slice(2))) : []),
    ...section("Prompt", isToolNode(node) ? [] : text(node.prompt, "plain")),
    ...section("Checks", checkRows(node, own)),
    ...section("Output", [...text(output, "plain"), ...file ? [[span(`All of it is in ${file}`, "quiet")]] : []]),
    ...section("Standard error", text(stderr, "warning")),
    ...section("Log", logRows(own, view, { flat: true })),
  ];
}

export function logRows(entries: Entry[], view: RunView, { flat = false } = {}): TextRow[] {
  return entries.flatMap((entry) => {
    const line = describeEntry(entry, view);
    const time = timeOfDay(entry.at);
    if (!line) return [];
    const details = indent(detailsOf(entry).flatMap(rowsOfLine), span(" ".repeat(time.length)));
    return [[span(`${time} `, "quiet"), span(flat ? line.text.trimStart() : line.text, line.tone)], ...details];
  });
}

function tokensOf(entries: Entry[]): string | undefined {
  const usages = entries.filter((entry) => entry.type === "model.charged").map(({ usage }) => usage);
  const total = (of: (usage: typeof usages[number]) => number): string =>
    formatNumber(usages.reduce((sum, usage) => sum + of(usage), 0));
  if (usages.length === 0) return undefined;
  return `${total(({ input, cacheWrite }) => input + cacheWrite)} in, ${total(({ cacheRead }) => cacheRead)} cached, ${
    total(({ output }) => output)
  } out`;
}

function checkRows({ checks }: PlanNode, entries: Entry[]): TextRow[] {
  const results = entries.filter((entry) => entry.type === "check.finished");
  return checks.flatMap((check) => {
    const words = describeCheck(check);
    const findings = results.findLast((result) => result.check && describeCheck(result.check) === words)?.findings;
    const mark = markOf(!findings ? "pending" : findings.length > 0 ? "failed" : "done");
    return [[mark, span(` ${words}`)], ...findings?.flatMap((finding) => rowsOf(`  ${finding}`, "bad")) ?? []];
  });
}
