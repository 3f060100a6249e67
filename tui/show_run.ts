/** The live view from start to end, and what it leaves in the scrollback. */
import { describePlan } from "../src/protocol/describe_card.ts";
import type { Line } from "../src/protocol/describe_entry.ts";
import type { RunView } from "../src/protocol/run_view.ts";
import type { Watch } from "../src/service/drive.ts";
import type { Service } from "../src/service/service.ts";
import { LiveRun } from "./live.ts";
import { showDuring } from "./mount.tsx";
import { print, terminalWidth } from "./print.ts";
import { answeredByModel, answerRows } from "./run/answer.ts";
import { Graph } from "./run/graph.ts";
import type { Stopper } from "./screen.ts";
import { type Row, rowsOf, span } from "./text/rows.ts";
import { wrapAll } from "./text/wrap.ts";
import type { Editor } from "./widgets/editor.ts";

const KEPT_NODES = 12;
const MAX_GRAPH_WIDTH = 120;

interface Options {
  service: Service;
  stop: Stopper;
  coloured: boolean;
  chatDraft?: Editor;
}

export async function showRun<View extends RunView | undefined>(
  { service, stop, coloured, chatDraft }: Options,
  work: (watch: Watch) => Promise<View>,
): Promise<View> {
  const screen = new LiveRun(service, stop, chatDraft);
  const view = await showDuring(screen, { coloured }, work(screen.watch()), stop.interrupt);
  if (view) print(Deno.stderr, recordOf(view), coloured);
  return view;
}

/** Prints a model's answer as rendered Markdown. Returns false for an answer that is better printed as it is. */
export function printAnswer(view: RunView, coloured: boolean): boolean {
  if (!answeredByModel(view)) return false;
  const width = terminalWidth();
  print(Deno.stdout, wrapAll(answerRows(view, width), width), coloured);
  return true;
}

/** Prints what follows the answer. A line of facts that is too long breaks between two of them, and no other is broken. */
export function printFacts(view: RunView, lines: (Line | string)[], coloured: boolean): void {
  const width = terminalWidth();
  const rows = lines.flatMap((line) => {
    if (typeof line === "string") return rowsOf(line);
    const at = line.text.length > width ? line.text.lastIndexOf(" · ", width) : -1;
    return rowsOf(at < 0 ? line.text : `${line.text.slice(0, at)}\n  ${line.text.slice(at + 3)}`, line.tone);
  });
  print(Deno.stderr, view.stop?.answer ? [[], ...rows] : rows, coloured);
}

/** How each node ended. For one node the outcome says it all. */
function recordOf(view: RunView): Row[] {
  const mock = view.request.mock ? [[span("This is --mock: no real model was at work.", "warning")]] : [];
  const width = terminalWidth();
  if (view.status === "planned") {
    return [
      ...mock,
      ...wrapAll(describePlan(view).flatMap((line) => rowsOf(line)), width),
    ];
  }
  if (view.nodes.size < 2) return mock;
  const height = Math.min(view.nodes.size, KEPT_NODES) + 2;
  return [...mock, ...new Graph(view).panel({ width: Math.min(width, MAX_GRAPH_WIDTH), height })];
}
