/** The order in which nodes run. */
import { pacer } from "../../base/wait.ts";
import type { NodeResult } from "../../protocol/events.ts";
import { dependantsIn } from "../../protocol/graph.ts";
import type { PlanNode } from "../../protocol/plan.ts";
import { Waiting } from "../../run/approvals.ts";
import type { Run } from "../../run/run.ts";
import { Divergence } from "../../run/steps.ts";

export type NodeResults = ReadonlyMap<string, NodeResult>;
export type NodeOutcome = Omit<NodeResult, "type" | "node">;

/** A node that must wait, or cannot be paid for, holds up only those that need it. Its reason is thrown at the end. */
export async function runGraph(
  { steps, service, signal }: Run,
  nodes: PlanNode[],
  finish: (node: PlanNode, results: NodeResults) => Promise<NodeResult>,
): Promise<NodeResults> {
  const results = new Map<string, NodeResult>();
  const unmet = new Map(nodes.map((node) => [node, node.needs.length]));
  const dependants = dependantsIn(nodes);
  const ready = nodes.filter((node) => node.needs.length === 0);
  const held = new Map<PlanNode, unknown>();
  // Nodes that wait for nothing would otherwise keep Ctrl-C, time-outs and other runs from being heard.
  const pause = pacer();
  let running = 0;
  let wake = (): void => {};

  async function start(node: PlanNode): Promise<void> {
    running++;
    try {
      results.set(node.id, await finish(node, results));
      for (const next of dependants.get(node.id) ?? []) {
        unmet.set(next, (unmet.get(next) ?? 0) - 1);
        if (unmet.get(next) === 0) ready.push(next);
      }
    } catch (reason) {
      held.set(node, reason);
    }
    running--;
    wake();
  }

  const stopListening = steps.listen((entry) => entry.type === "approval.answered" && wake());
  for (let started = 0;;) {
    await pause();
    for (const [node, reason] of held) {
      if (!(reason instanceof Waiting) || !reason.isOver(steps)) continue;
      held.delete(node);
      ready.push(node);
    }
    while (started < ready.length && running < service.settings.parallel && !signal.aborted) {
      void start(ready[started++] as PlanNode);
    }
    if (running === 0) break;
    await new Promise<void>((resolve) => wake = resolve);
  }
  stopListening();
  signal.throwIfAborted();
  if (held.size > 0) throw mostPressing([...held.values()]);
  return results;
}

/** A replay's real divergence comes first, then any error, and last the cards, all together. */
function mostPressing(reasons: unknown[]): unknown {
  const waits = reasons.filter((reason) => reason instanceof Waiting);
  return reasons.find((reason) => reason instanceof Divergence && reason.kind === "different") ??
    reasons.find((reason) => !(reason instanceof Waiting)) ??
    new Waiting(waits.flatMap((wait) => wait.approvalIds));
}
