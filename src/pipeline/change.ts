/** Tells whether a repeated job has anything new. Only tools' outputs count: a model words the same facts anew each time. */
import type { EventOf } from "../protocol/events.ts";
import { isToolNode, type PlanNode } from "../protocol/plan.ts";
import { runChecks } from "./audit/checks.ts";
import { execute, nodeEndKey, type Results } from "./execute.ts";
import type { Execution } from "./execution.ts";
import { dependantsIn } from "./graph.ts";
import type { Ending } from "./pipeline.ts";

/** The tool nodes that need no prompt node, however indirectly. */
export function watchedNodes(nodes: PlanNode[]): PlanNode[] {
  const dependants = dependantsIn(nodes);
  const afterModel = new Set(nodes.filter((node) => !isToolNode(node)) as PlanNode[]);
  for (const { id } of afterModel) for (const node of dependants.get(id) ?? []) afterModel.add(node);
  return nodes.filter((node) => !afterModel.has(node));
}

/** Runs the watched nodes. If they pass their checks and give what they gave last time, the rest is skipped. */
export async function endIfUnchanged(
  execution: Execution,
  last: { digest?: string; answer?: string },
): Promise<Ending | undefined> {
  const { run: { steps }, planned } = execution;
  const { plan } = planned;
  const watched = watchedNodes(plan.nodes);
  const { results, failure } = await execute(execution, watched);
  if (failure || watched.length === 0) return undefined;

  const { changed } = await steps.step("change", async (): Promise<EventOf<"change.judged">> => {
    const digest = await digestOf(watched, results);
    return { type: "change.judged", digest, changed: digest !== last.digest };
  });
  if (changed) return undefined;
  const watchedOnly = { ...execution, planned: { ...planned, plan: { ...plan, nodes: watched } } };
  const checks = await runChecks(watchedOnly, 1, results);
  if (checks.some((check) => check.findings.length > 0)) return undefined;

  for (const { id: node } of plan.nodes.filter(({ id }) => !results.has(id))) {
    const skipped = {
      type: "node.finished",
      node,
      status: "skipped",
      output: "",
      error: "Nothing has changed.",
    } as const;
    await steps.append(skipped, { key: nodeEndKey(node) });
  }
  const audit = checks.length > 0
    ? { verdict: "pass", by: "checks" } as const
    : { verdict: "skipped", by: "none" } as const;
  return { status: "done", answer: last.answer, audit: { ...audit, findings: [] } };
}

async function digestOf(nodes: PlanNode[], results: Results): Promise<string> {
  const hash = (await import("node:crypto")).createHash("sha256");
  for (const { id } of nodes) {
    const { output = "", file } = results.get(id) ?? {};
    hash.update(`\0${id}\0`).update(file ? await Deno.readFile(file) : output);
  }
  return hash.digest("hex");
}
