import { editArgs } from "../protocol/approval.ts";
import type { Args } from "../protocol/conversation.ts";
import type { ToolNode } from "../protocol/plan.ts";
import { excerpt } from "../protocol/text.ts";
import { passGate, type ToolResult } from "../tools/gate.ts";
import type { Outcome, Results } from "./execute.ts";
import { type Execution, isUsersOwn } from "./execution.ts";
import { fillArgs } from "./references.ts";

const HEALS_PER_NODE = 3;

/** One try of a tool node's call. */
export interface Attempt {
  key: string;
  args: Args;
  /** A person approved these very arguments. */
  cleared?: boolean;
}

export async function runToolNode(execution: Execution, node: ToolNode, results: Results): Promise<Outcome> {
  const { run } = execution;
  let first: { attempt: Attempt; result: ToolResult } | undefined;
  let next: Omit<Attempt, "key"> & { install?: Args } = { args: node.args };
  for (let number = 1, heals = 0;; number++) {
    const attempt = { ...next, key: `node/${node.id}/attempt/${number}` };
    const result = await call(execution, node, attempt, results);
    const { output, file, untrusted, incomplete } = result;
    if (result.outcome === "skipped") return { status: "skipped", output, error: "Skipped by the user." };
    if (result.outcome === "done") {
      if (first) await (await import("./heal/heal.ts")).learn(execution, node, first, next);
      return { status: "done", output, file, untrusted, incomplete };
    }

    first ??= { attempt, result };
    const { heal, isFinal } = await import("./heal/heal.ts");
    const fix = heals < HEALS_PER_NODE && await heal(execution, node, { attempt, result, heals, results });
    if (fix) {
      next = fix;
      heals++;
    } else if (run.steps.resumedAfter(attempt.key, "failed")) {
      [next, heals, first] = [{ args: editArgs(node.args, result.edits) }, 0, undefined];
    } else {
      return { status: "failed", output, file, untrusted, error: errorOf(execution, result), final: isFinal(result) };
    }
  }
}

function call(execution: Execution, node: ToolNode, attempt: Attempt, results: Results): Promise<ToolResult> {
  const { run, gate, planned } = execution;
  const { key, args, cleared } = attempt;
  const inputs = node.needs.map((id) => results.get(id)?.output);
  // A registered command runs as written, braces and all.
  const literal = planned.origin === "project";
  return run.steps.step(key, () =>
    passGate(gate, {
      key,
      node: node.id,
      tool: node.tool,
      args,
      fill: literal ? undefined : (args) => fillArgs(run, results, node.tool, args),
      highRisk: node.risk === "high",
      generated: !isUsersOwn(planned),
      planned: args === node.args && !JSON.stringify(args).includes("{{"),
      cleared,
      timeoutMs: run.nodeTimeoutMs(),
    }), run.fingerprint([node.tool, args, inputs]));
}

/** What went wrong, with the part of the output that is likely to say why. */
export function errorOf({ run }: Pick<Execution, "run">, { error, stderr, output }: ToolResult): string {
  const detail = run.core.redactor.text(stderr ?? output).trim();
  return [error, excerpt(detail, 1500)].filter(Boolean).join("\n");
}
