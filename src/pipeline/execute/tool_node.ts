/** A tool node is one call, which is healed if it fails. */
import { editArgs } from "../../protocol/conversation.ts";
import type { ToolResult } from "../../protocol/events.ts";
import { type CallKey, keys } from "../../protocol/keys.ts";
import type { ToolNode } from "../../protocol/plan.ts";
import { callTool, describeError } from "../../run/gate/gate.ts";
import { retryOnResume } from "../../run/retries.ts";
import type { Run } from "../../run/run.ts";
import { type FailedAttempt, heal, isFinal, learnFix, type NextAttempt } from "./heal.ts";
import { fillArgs } from "./references.ts";
import type { NodeOutcome, NodeResults } from "./run_graph.ts";

const HEALS_PER_NODE = 3;

export function runToolNode(run: Run, node: ToolNode, results: NodeResults): Promise<NodeOutcome> {
  let attempts = 0;
  // After a resume the node starts from its own arguments again, with what a person changed on its last card.
  let startArgs = node.args;
  return retryOnResume<NodeOutcome>(run.steps, async () => {
    let first: FailedAttempt | undefined;
    let next: NextAttempt = { args: startArgs };
    for (let heals = 0;; heals++) {
      const key = keys.nodeCall(node.id, ++attempts);
      const result = await callNode(run, node, results, key, next);
      const { outcome, output, file, untrusted, incomplete } = result;
      if (outcome === "skipped") return { status: "skipped", output, error: "Skipped by the user." };
      if (outcome === "done") {
        if (first) await learnFix(run, node, first, next);
        return { status: "done", output, file, untrusted, incomplete };
      }

      const failed = { key, args: next.args, result, heals };
      first ??= failed;
      const healed = heals < HEALS_PER_NODE && await heal(run, node, results, failed);
      if (!healed) {
        startArgs = editArgs(node.args, result.edits);
        const error = describeError(run, result);
        return { status: "failed", output, file, untrusted, error, final: isFinal(result), failedAt: key };
      }
      next = healed;
    }
  });
}

function callNode(
  run: Run,
  node: ToolNode,
  results: NodeResults,
  key: CallKey,
  { args, approved }: NextAttempt,
): Promise<ToolResult> {
  const { fillsArgs, handWritten } = run.policy;
  const inputs = node.needs.map((id) => results.get(id)?.output);
  return callTool(run, {
    key,
    node: node.id,
    tool: node.tool,
    args,
    fill: fillsArgs ? (args) => fillArgs(run, results, args, run.service.tools.get(node.tool)) : undefined,
    highRisk: node.risk === "high",
    generated: !handWritten,
    planned: args === node.args && !JSON.stringify(args).includes("{{"),
    approved,
    timeoutMs: run.nodeTimeoutMs(),
  }, run.fingerprint([node.tool, args, inputs]));
}
