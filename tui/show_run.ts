/** The live view from start to end, and what it leaves in the scrollback. */
import { describePlan } from "../src/protocol/describe_card.ts";
import type { Line } from "../src/protocol/describe_entry.ts";
import type { RunView } from "../src/protocol/run_view.ts";
import type { Watch } from "../src/service/runs.ts";
import type { LiveRun } from "./live.ts";
import { print, showDuring, terminalHeight, terminalWidth } from "./mount.tsx";
import { answeredByModel, answerRows } from "./run/answer.ts";
import { Graph } from "./run/graph.ts";
import { rowsOf, span, type TextRow } from "./text/rows.ts";
import { wrapAll } from "./text/wrap.ts";

export { LiveRun } from "./live.ts";

/** The rows that the answer and the facts may need beside the graph. */
const OUTCOME_ROWS = 12;
const MAX_GRAPH_WIDTH = 120;

export async function showRun<View extends RunView | undefined>(
  screen: LiveRun,
  work: (watch: Watch) => Promise<View>,
): Promise<View> {
  const view = await showDuring(screen, work(screen.watch()), screen.stop.interrupt);
  if (view) print(Deno.stderr, [...screen.hasTranscript ? [[]] : [], ...recordOf(view)]);
  return view;
}

/** Prints a model's answer as rendered Markdown. Returns false for an answer that is better printed as it is. */
export function printAnswer(view: RunView): boolean {
  if (!answeredByModel(view)) return false;
  const width = terminalWidth();
  print(Deno.stdout, wrapAll(answerRows(view, width), width));
  return true;
}

/**
 * Prints what follows the answer. A finding is wrapped, and a line of facts breaks between two of them. No other line is
 * broken, since it may hold a command to copy.
 */
export function printFacts(view: RunView, lines: (Line | string)[]): void {
  const width = terminalWidth();
  const rows = lines.flatMap((line) => {
    if (typeof line === "string") return line.startsWith("- ") ? wrapAll(rowsOf(line), width) : rowsOf(line);
    const at = line.text.length > width ? line.text.lastIndexOf(" · ", width) : -1;
    return rowsOf(at < 0 ? line.text : `${line.text.slice(0, at)}\n  ${line.text.slice(at + 3)}`, line.tone);
  });
  print(Deno.stderr, view.stop?.answer ? [[], ...rows] : rows);
}

/** How each node ended. For one node the outcome says it all. */
function recordOf(view: RunView): TextRow[] {
  const mock = view.request.mock ? [[span("This is --mock: no real model was at work.", "warning")]] : [];
  const width = terminalWidth();
  if (view.status === "planned") {
    return [...mock, ...wrapAll(describePlan(view).flatMap((line) => rowsOf(line)), width)];
  }
  if (view.nodes.size < 2) return mock;
  const height = Math.min(view.nodes.size, Math.max(OUTCOME_ROWS, terminalHeight() - OUTCOME_ROWS)) + 2;
  return [...mock, ...new Graph(view).panel({ width: Math.min(width, MAX_GRAPH_WIDTH), height })];
}
