/** What a run has done, as rows for the scrollback: its plan, its calls, what the model said between them, and checks. */
import { clip, count, oneLine } from "../../src/base/text.ts";
import type { Args } from "../../src/protocol/conversation.ts";
import { editIn } from "../../src/protocol/describe_edit.ts";
import { briefArgs, describeEdit, describeEntry } from "../../src/protocol/describe_entry.ts";
import type { Entry, ToolResult } from "../../src/protocol/events.ts";
import { callOfIntent, isTurn, keys } from "../../src/protocol/keys.ts";
import { isToolNode, type Plan } from "../../src/protocol/plan.ts";
import type { RunView } from "../../src/protocol/run_view.ts";
import { markdown } from "../text/markdown.ts";
import { cut, indent, rowsOf, rowsOfLine, span, type TextRow } from "../text/rows.ts";
import { wrap, wrapAll } from "../text/wrap.ts";

const SHOWN = { outputLines: 3, nodes: 20, lineChars: 300 };

/** These get the line that a log has for them. The live view shows the rest while it lasts, or the outcome does. */
const LOGGED: Entry["type"][] = [
  "notice",
  "memory.recalled",
  "conversation.compacted",
  "message.sent",
  "trial.finished",
  "agent.spoke",
  "retry.decided",
  "check.finished",
  "change.judged",
];

export class RunTranscript {
  /** The arguments of the calls that have no result yet, by the call's key. */
  readonly #args = new Map<string, Args>();

  /** Give it every entry in order, since a result does not repeat its call's arguments. */
  rowsFor(entry: Entry, view: RunView, width: number): TextRow[] {
    switch (entry.type) {
      case "plan.made":
        return entry.origin === "planner" ? planRows(entry.plan, width) : [];
      case "model.finished": {
        const { key, reply } = entry;
        if (!isTurn(key) || !reply?.calls.length) return [];
        // A call that is refused never starts, so this is the only place that has its arguments.
        reply.calls.forEach(({ args }, index) => this.#args.set(keys.call(key, index + 1), args));
        return reply.text.trim() ? wrapAll(markdown(reply.text.trim(), width), width) : [];
      }
      case "tool.started":
        this.#args.set(callOfIntent(entry.key ?? ""), entry.args);
        return [];
      case "tool.finished": {
        const node = view.nodes.get(entry.node ?? "")?.node;
        const args = this.#args.get(entry.key ?? "") ?? (node && isToolNode(node) ? node.args : {});
        this.#args.delete(entry.key ?? "");
        return callRows(entry, args, view, width);
      }
      case "audit.finished":
        return entry.verdict === "fail" ? findingRows(entry.findings, width) : [];
      default: {
        const line = LOGGED.includes(entry.type) && describeEntry(entry, view);
        return line ? wrapAll(indent(rowsOf(line.text.trimStart(), line.tone)), width) : [];
      }
    }
  }
}

function planRows({ goal, nodes }: Plan, width: number): TextRow[] {
  const steps = nodes.map((node, index) => {
    const work = isToolNode(node) ? `${node.tool} ${gistOf(node.args)}` : oneLine(node.prompt, width);
    return [span(`  ${index + 1}. ${node.id} `), span(work, "quiet")];
  });
  return [[span("Plan ", "heading"), span(goal ?? "")], ...firstOf(steps, SHOWN.nodes)].map((row) => cut(row, width));
}

function findingRows(findings: string[], width: number): TextRow[] {
  const rows = findings.flatMap((finding) => rowsOf(`  - ${oneLine(finding, SHOWN.lineChars)}`));
  return wrapAll([[span("✗ The audit failed", "bad", "heading")], ...rows], width);
}

function callRows(result: ToolResult, args: Args, { nodes }: RunView, width: number): TextRow[] {
  const { tool, outcome, node } = result;
  const tone = outcome === "done" ? "good" : outcome === "failed" ? "bad" : "warning";
  const head = [
    span(outcome === "done" ? "● " : "✗ ", tone),
    span(node && nodes.size > 1 ? `${node}: ` : "", "quiet"),
    span(tool, "heading"),
    span(` ${gistOf(args)}`),
  ];
  const only = nodes.size === 1 ? nodes.get(node ?? "")?.node : undefined;
  // The output of a plan's only call is the answer, which is printed whole.
  const said = outcome === "done" && only && isToolNode(only) ? [] : resultRows(result);
  const diff = outcome === "done" ? indent(describeEdit(args).flatMap(rowsOfLine), span("    ")) : [];
  const below = said.map((row, index) => [{ ...span(index === 0 ? "  └ " : "    ", "quiet"), isLabel: true }, ...row]);
  // An output is only hinted at, but the reason for a failure must be readable.
  const rest = below.flatMap((row, index) => index === 0 && outcome !== "done" ? wrap(row, width) : [cut(row, width)]);
  return [cut(head, width), ...rest, ...wrapAll(diff, width)];
}

/** A text of several lines, such as a file's content, would only bury the path beside it. */
function gistOf(args: Args): string {
  const short = Object.entries(editIn(args)?.rest ?? args).filter(([, value]) => !String(value).includes("\n"));
  return briefArgs(short.some(([, value]) => typeof value === "string") ? Object.fromEntries(short) : args);
}

/** Of a failure it gives the end, where the reason usually is. */
function resultRows({ outcome, output, stderr, error }: ToolResult): TextRow[] {
  const linesOf = (text: string): string[] => text.split("\n").filter((line) => line.trim());
  const quiet = (line: string): TextRow => [span(clip(line, SHOWN.lineChars), "quiet")];
  if (outcome === "done") return firstOf(linesOf(output || stderr || "").map(quiet), SHOWN.outputLines);
  const reason = span(oneLine(error ?? outcome, SHOWN.lineChars), outcome === "failed" ? "bad" : "warning");
  // A test runner reports on standard output, and a single warning on the other stream must not hide that.
  return [[reason], ...linesOf(`${output}\n${stderr ?? ""}`).slice(-SHOWN.outputLines).map(quiet)];
}

function firstOf(rows: TextRow[], most: number): TextRow[] {
  if (rows.length <= most + 1) return rows;
  return [...rows.slice(0, most), [span(`… ${count(rows.length - most, "more line")}`, "quiet")]];
}
