/** The plan as a graph, with each node's state, model, time and cost. */
import { briefArgs } from "../../src/protocol/describe_entry.ts";
import { isToolNode } from "../../src/protocol/plan.ts";
import type { NodeView, RunView } from "../../src/protocol/run_view.ts";
import { formatDuration, formatUsd, oneLine } from "../../src/base/text.ts";
import { fit, type Size, span, spread, type TextRow, widthOf } from "../text/rows.ts";
import { inside, panel } from "../widgets/panel.ts";
import { layOut, type Placed } from "./lanes.ts";
import { markOf, timeSince } from "./status.ts";

const MAX_ID_CELLS = 20;
const TIME_CELLS = 7;
const COST_CELLS = 9;

export class Graph {
  #rows: Placed[] = [];
  #hasEdges = true;
  #hasPrompts = false;
  #idCells = 0;

  constructor(private readonly view: RunView) {}

  get rows(): readonly Placed[] {
    const { nodes } = this.view;
    // Nodes are only ever added.
    if (this.#rows.length !== nodes.size) {
      ({ rows: this.#rows, hasEdges: this.#hasEdges } = layOut([...nodes.values()].map(({ node }) => node)));
      this.#hasPrompts = [...nodes.values()].some(({ node }) => !isToolNode(node));
      this.#idCells = Math.min(MAX_ID_CELLS, Math.max(...this.#rows.map(({ id }) => id.length)));
    }
    return this.#rows;
  }

  /** The node that deserves attention: one that asks, works or has failed, or else the last to have finished. */
  get focus(): number {
    const statuses = this.rows.map(({ id }) => this.view.nodes.get(id)!.status);
    const found = (["waiting", "running", "failed"] as const).map((status) => statuses.indexOf(status));
    return found.find((index) => index >= 0) ?? Math.max(0, statuses.lastIndexOf("done"));
  }

  title(): TextRow {
    const { nodes, status, audit } = this.view;
    const done = [...nodes.values()].filter(({ status }) => status === "done").length;
    const rejected = status === "failed" && audit?.verdict === "fail" ? [span(" ✗ the audit failed", "bad")] : [];
    return [
      span("Plan", "heading"),
      ...nodes.size > 1 ? [span(` ${done} of ${nodes.size} done`, "quiet")] : [],
      ...rejected,
    ];
  }

  rowOf({ id, left, right }: Placed, width: number): TextRow {
    const node = this.view.nodes.get(id)!;
    const idle = node.status === "pending" || node.status === "skipped";
    const name = fit([span(id, idle ? "quiet" : node.status === "done" ? "plain" : "heading")], this.#idCells);
    const start = [span(left, "quiet"), markOf(node.status), span(`${right} `, "quiet"), ...name, span("  ")];
    const cost = node.model ? ` ${formatUsd(node.costUsd)}` : "";
    const figures = [
      span(timeOf(node).padStart(TIME_CELLS) + cost.padStart(this.#hasPrompts ? COST_CELLS : 0), "quiet"),
    ];
    const after = this.#hasEdges || node.node.needs.length === 0
      ? ""
      : `after ${node.node.needs.slice(0, 3).join(", ")}`;
    const more = after && node.node.needs.length > 3 ? ` and ${node.node.needs.length - 3} more` : "";
    const edges = after ? [span(`${after}${more} · `, "quiet")] : [];
    return [...start, ...spread([...edges, ...workOf(node)], figures, width - widthOf(start))];
  }

  /** A plan that is too long for the panel is shown around its focus. */
  panel(size: Size): TextRow[] {
    const { width, height } = inside(size);
    const { length } = this.rows;
    const top = Math.max(0, Math.min(this.focus - (height >> 2), length - height));
    const note = length > height ? [span(`${top + 1}–${top + height} of ${length}`, "quiet")] : [];
    const rows = this.rows.slice(top, top + height).map((row) => this.rowOf(row, width));
    return panel({ title: this.title(), note }, rows, size);
  }
}

export function timeOf({ status, startedAt, finishedAt }: NodeView): string {
  if (startedAt === undefined) return "";
  if (finishedAt !== undefined) return formatDuration(finishedAt - startedAt);
  return status === "running" ? timeSince(startedAt) : "";
}

function workOf({ node, model, error, status }: NodeView): TextRow {
  const worker = isToolNode(node)
    ? span(`${node.tool} `, "blue")
    : span(`${model?.replace(/^\w+\//, "") ?? "model"} `, "magenta");
  if (error) return [worker, span(oneLine(error, 160), status === "failed" ? "bad" : "quiet")];
  return [worker, span(isToolNode(node) ? briefArgs(node.args) : oneLine(node.prompt, 160), "quiet")];
}
