/** The third stage: runs each node once those that it needs are done, several at a time. */
import { isToolNode, type PlanNode } from "../protocol/plan.ts";
import { withoutLastNewline } from "../protocol/text.ts";
import { pacer } from "../protocol/wait.ts";
import { Waiting } from "../store/approvals.ts";
import { Divergence } from "../store/steps.ts";
import type { Execution, NodeResult } from "./execution.ts";
import { dependantsIn } from "./graph.ts";
import { runPromptNode } from "./conversation/prompt_node.ts";
import type { Failure } from "./run.ts";
import { runToolNode } from "./tool_node.ts";

export type Outcome = Omit<NodeResult, "type" | "node">;
export type Results = ReadonlyMap<string, NodeResult>;

export interface Executed {
  results: Results;
  answer: string;
  failure?: Failure;
  /** Only calls that a model planned went wrong, so a repair may still reach the goal. */
  repairable: boolean;
}

export async function execute(execution: Execution, nodes: PlanNode[]): Promise<Executed> {
  const results = await runGraph(execution, nodes);
  const planSize = execution.planned.plan.nodes.length;
  // A repair stands in for all that came before it.
  const judged = nodes.length > planSize ? nodes.slice(-1) : nodes;
  const failed = judged.filter((node) => results.get(node.id)?.status === "failed");
  const first = failed[0] && results.get(failed[0].id);
  const error = nodes.length > 1 ? `Node ${first?.node} failed: ${first?.error}` : first?.error ?? "";
  return {
    results,
    answer: withoutLastNewline(results.get(nodes.at(-1)?.id ?? "")?.output ?? ""),
    failure: first && { error, badInput: first.badInput },
    repairable: execution.planned.origin === "planner" && failed.every((node) => !results.get(node.id)?.final),
  };
}

/** A node that must wait, or cannot be paid for, holds up only those that need it. Its reason is thrown at the end. */
async function runGraph(execution: Execution, nodes: PlanNode[]): Promise<Results> {
  const { steps, core, signal } = execution.run;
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
      results.set(node.id, await finishNode(execution, node, results));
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
    while (started < ready.length && running < core.settings.parallel && !signal.aborted) {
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

function mostPressing(reasons: unknown[]): unknown {
  const waits = reasons.filter((reason) => reason instanceof Waiting);
  return reasons.find((reason) => reason instanceof Divergence && reason.kind === "different") ??
    reasons.find((reason) => !(reason instanceof Waiting)) ??
    new Waiting(waits.flatMap((wait) => wait.approvalIds));
}

export function nodeEndKey(node: string, time = 1): string {
  return `node/${node}/end/${time}`;
}

/** A node's end is a step. Resuming a failed run passes over the ends that were failures, and so tries those again. */
async function finishNode(execution: Execution, node: PlanNode, results: Results): Promise<NodeResult> {
  const { steps, spans } = execution.run;
  let time = 1;
  const key = (): string => nodeEndKey(node.id, time);
  while (steps.resumedAfter(key(), "failed") && steps.peek<NodeResult>(key())?.status !== "done") time++;
  // A replay works each end out again, but for those that a fork took over from another run.
  if (steps.peek<NodeResult>(key())?.inherited) await steps.recall(key());
  const stored = steps.taken<NodeResult>(key());
  if (stored) return stored;

  const needs = node.needs.map((id) => results.get(id) as NodeResult);
  const unfinished = needs.find((need) => need.status !== "done");
  let outcome: Outcome = {
    status: "skipped",
    output: "",
    error: `It needs ${unfinished?.node}, which did not finish.`,
  };
  if (!unfinished) {
    await steps.append({ type: "node.started", node: node.id });
    try {
      outcome =
        await (isToolNode(node) ? runToolNode(execution, node, results) : runPromptNode(execution, node, results));
    } finally {
      await spans.leave(node.id);
    }
  }
  const untrusted = outcome.untrusted || needs.some((need) => need.untrusted) || undefined;
  const result: NodeResult = { type: "node.finished", node: node.id, ...outcome, untrusted };
  await steps.append(result, { key: key() });
  return result;
}
