import { isToolNode } from "../../src/protocol/plan.ts";
import type { RunView } from "../../src/protocol/run_view.ts";
import { markdown } from "../text/markdown.ts";
import { rowsOf, type TextRow } from "../text/rows.ts";

/** A model writes Markdown. What a tool printed is data, in which a star is a star. */
export function answeredByModel({ nodes, stop }: RunView): boolean {
  const answer = stop?.answer?.trim();
  return [...nodes.values()].some(({ node, output }) => !isToolNode(node) && output.trim() === answer);
}

export function answerRows(view: RunView, width: number): TextRow[] {
  const answer = view.stop?.answer;
  if (!answer) return [];
  return answeredByModel(view) ? markdown(answer, width) : rowsOf(answer);
}
