/** The third stage: runs each node once those that it needs are done, several at a time. */
import { withoutLastNewline } from "../../base/text.ts";
import type { NodeResult } from "../../protocol/events.ts";
import { REVISION } from "../../protocol/revision.ts";
import { keys } from "../../protocol/keys.ts";
import { isToolNode, type PlanNode } from "../../protocol/plan.ts";
import { type Failure, retryOnResume } from "../../run/retries.ts";
import type { Run } from "../../run/run.ts";
import { runPromptNode } from "./prompt_node.ts";
import { type NodeOutcome, type NodeResults, runGraph } from "./run_graph.ts";
import { runToolNode } from "./tool_node.ts";

export interface Executed {
  results: NodeResults;
  /** The last node's output. */
  answer: string;
  failure?: Failure;
  /** Only calls that a model planned went wrong, so an audit and a repair may still reach the goal. */
  repairable: boolean;
}

/** `nodes` are those of the plan, and then the repairs. */
export async function execute(run: Run, nodes: PlanNode[]): Promise<Executed> {
  const results = await runGraph(run, nodes, (node, results) => finishNode(run, node, results));
  // A repair stands in for all that came before it.
  const deciding = nodes.length > run.planned.plan.nodes.length ? nodes.slice(-1) : nodes;
  const failed = deciding.flatMap(({ id }) => results.get(id) ?? []).filter(({ status }) => status === "failed");
  const [first] = failed;
  const error = nodes.length > 1 ? `Node ${first?.node} failed: ${first?.error}` : first?.error ?? "";
  const { repairsCalls, audit } = run.policy;
  return {
    results,
    answer: withoutLastNewline(results.get(nodes.at(-1)?.id ?? "")?.output ?? ""),
    failure: first && { error, badInput: first.badInput },
    repairable: repairsCalls && audit !== "none" && failed.every(({ final }) => !final),
  };
}

/** A node's end is a step. Resuming a failed run tries each node again that was not done. */
async function finishNode(run: Run, node: PlanNode, results: NodeResults): Promise<NodeResult> {
  const { steps } = run;
  const { result } = await retryOnResume(steps, async (time) => {
    const key = keys.nodeEnd(node.id, time);
    // A replay works each end out again, except one that a fork took over, or a failure by an earlier revision's rules.
    const { inherited, status } = steps.peek(key) ?? {};
    const stored = inherited || status === "failed" && steps.started.revision !== REVISION
      ? await steps.recall(key)
      : steps.taken(key);
    const result = stored ?? await runNode(run, node, results);
    if (!stored) await steps.record(key, result);
    return { result, failedAt: result.status === "done" ? undefined : key };
  });
  return result;
}

async function runNode(run: Run, node: PlanNode, results: NodeResults): Promise<NodeResult> {
  const needs = node.needs.map((id) => results.get(id) as NodeResult);
  const finished = (outcome: NodeOutcome): NodeResult => {
    const untrusted = outcome.untrusted || needs.some((need) => need.untrusted) || undefined;
    return { type: "node.finished", node: node.id, ...outcome, untrusted };
  };
  const unfinished = needs.find((need) => need.status !== "done");
  if (unfinished) {
    return finished({ status: "skipped", output: "", error: `It needs ${unfinished.node}, which did not finish.` });
  }
  await run.steps.append({ type: "node.started", node: node.id });
  return finished(await (isToolNode(node) ? runToolNode(run, node, results) : runPromptNode(run, node, results)));
}
