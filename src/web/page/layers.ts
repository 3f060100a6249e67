/** Lays a plan out from top to bottom, each node below all that it needs. */
import { dependantsIn } from "../../protocol/graph.ts";
import type { PlanNode } from "../../protocol/plan.ts";

type Linked = Pick<PlanNode, "id" | "needs">;

/** In cells. Columns count from the middle, so they may be halves or negative. */
export interface GridPosition {
  row: number;
  column: number;
}

const MIN_ROW_NODES = 5;

export function placeNodes(nodes: Linked[]): Map<string, GridPosition> {
  const places = new Map<string, GridPosition>();
  // A very wide layer wraps, or the graph would be a thin line.
  const rowNodes = Math.max(MIN_ROW_NODES, Math.ceil(Math.sqrt(nodes.length / 2)));
  const middleOfNeeds = ({ needs }: Linked): number =>
    needs.reduce((sum, need) => sum + (places.get(need)?.column ?? 0), 0) / (needs.length || 1);

  let row = 0;
  for (const layer of layersOf(nodes)) {
    // A node is placed near those that it needs, so that few edges cross.
    const ordered = layer.toSorted((a, b) => middleOfNeeds(a) - middleOfNeeds(b));
    for (let start = 0; start < ordered.length; start += rowNodes, row++) {
      const inRow = ordered.slice(start, start + rowNodes);
      inRow.forEach(({ id }, index) => places.set(id, { row, column: index - (inRow.length - 1) / 2 }));
    }
  }
  return places;
}

function layersOf(nodes: Linked[]): Linked[][] {
  const followers = dependantsIn(nodes);
  const unmet = new Map(nodes.map((node) => [node, node.needs.length]));

  const layers: Linked[][] = [];
  for (let layer = nodes.filter(({ needs }) => needs.length === 0); layer.length > 0;) {
    layers.push(layer);
    layer = layer.flatMap(({ id }) => followers.get(id) ?? []).filter((node) => {
      unmet.set(node, unmet.get(node)! - 1);
      return unmet.get(node) === 0;
    });
  }
  return layers;
}
