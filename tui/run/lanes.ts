/** Lays a plan out as a version-control log is: one row a node, with its edges in lanes at the left. */
import type { PlanNode } from "../../src/protocol/plan.ts";

type LaneNode = Pick<PlanNode, "id" | "needs">;

export interface Placed {
  id: string;
  /** The edges on either side of the node's own mark. */
  left: string;
  right: string;
}

const MAX_LANES = 6;

/** Every node comes after those that it needs. A graph that is too wide to read gets no edges. */
export function layOut(nodes: readonly LaneNode[]): { rows: Placed[]; hasEdges: boolean } {
  const ordered = withoutImplied(inOrder(nodes));
  const lastNeeder = new Map(ordered.flatMap(({ id, needs }) => needs.map((need) => [need, id] as const)));
  /** In each lane, the node whose edges are still on their way down. */
  const lanes: (string | undefined)[] = [];
  const rows: Placed[] = [];

  for (const { id, needs } of ordered) {
    const sources = lanes.flatMap((source, lane) => source !== undefined && needs.includes(source) ? [lane] : []);
    const ending = sources.filter((lane) => lastNeeder.get(lanes[lane]!) === id);
    const own = ending[0] ?? [...lanes, undefined].indexOf(undefined);
    if (own >= MAX_LANES) return { rows: ordered.map(({ id }) => ({ id, left: "", right: "" })), hasEdges: false };

    const [first, last] = [Math.min(own, ...sources), Math.max(own, ...sources)];
    const cells = Array.from({ length: Math.max(lanes.length, own + 1) }, (_, lane) => {
      const joints = ending.includes(lane) ? "╰┴╯" : "├┼┤";
      const passing = lanes[lane] !== undefined ? "│" : lane > first && lane < last ? "─" : " ";
      const cell = sources.includes(lane) ? joints[lane === first ? 0 : lane === last ? 2 : 1] : passing;
      return cell + (lane >= first && lane < last ? "─" : " ");
    }).join("");
    rows.push({ id, left: cells.slice(0, own * 2), right: cells.slice(own * 2 + 1, -1) });

    for (const lane of ending) lanes[lane] = undefined;
    lanes[own] = lastNeeder.has(id) ? id : undefined;
  }
  const width = lanes.length * 2 - 2;
  return { rows: rows.map((row) => ({ ...row, right: row.right.padEnd(width - row.left.length) })), hasEdges: true };
}

/** Drops each need that another need already waits for, since its edge would only add a lane. */
function withoutImplied(ordered: LaneNode[]): LaneNode[] {
  /** Sets of nodes, with a bit for each. */
  const known = new Map<string, { own: bigint; above: bigint }>();
  return ordered.map(({ id, needs }, index) => {
    const sources = needs.flatMap((need) => known.get(need) ?? []);
    const implied = sources.reduce((set, { above }) => set | above, 0n);
    known.set(id, { own: 1n << BigInt(index), above: sources.reduce((set, { own }) => set | own, implied) });
    return { id, needs: needs.filter((need) => !(implied & (known.get(need)?.own ?? 0n))) };
  });
}

/** The listed order, except that a node's needs are brought forward. It does not recurse, so a chain can be long. */
function inOrder(nodes: readonly LaneNode[]): LaneNode[] {
  const unseen = new Map(nodes.map((node) => [node.id, node]));
  const ordered: LaneNode[] = [];
  const trail = [{
    node: undefined as LaneNode | undefined,
    needs: nodes.map(({ id }) => id).values() as Iterator<string>,
  }];
  while (trail.length > 0) {
    const { done, value: id } = trail.at(-1)!.needs.next();
    const node = done ? trail.pop()!.node : unseen.get(id);
    if (node && done) ordered.push(node);
    else if (node && unseen.delete(id)) trail.push({ node, needs: node.needs.values() });
  }
  return ordered;
}
