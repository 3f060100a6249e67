/** Tells whether a repeated job has anything new. Only what tools give and write counts, since a model's words vary. */
import { createHash } from "node:crypto";
import { runChecks } from "../pipeline/audit/checks.ts";
import { execute } from "../pipeline/execute/execute.ts";
import type { NodeResults } from "../pipeline/execute/run_graph.ts";
import { enterStage } from "../pipeline/pipeline.ts";
import type { Ending } from "../protocol/events.ts";
import { dependantsIn } from "../protocol/graph.ts";
import { keys } from "../protocol/keys.ts";
import { isToolNode, type PlanNode } from "../protocol/plan.ts";
import type { Run } from "../run/run.ts";
import { isOutage } from "./outage.ts";

/** The tool nodes that need no prompt node, however indirectly. */
export function watchedNodes(nodes: PlanNode[]): PlanNode[] {
  const dependants = dependantsIn(nodes);
  const afterModel = new Set(nodes.filter((node) => !isToolNode(node)) as PlanNode[]);
  for (const { id } of afterModel) for (const node of dependants.get(id) ?? []) afterModel.add(node);
  return nodes.filter((node) => !afterModel.has(node));
}

/**
 * Runs a job's watched nodes first, and ends the job run if no model is needed. That is so when a site is down, which
 * no repair can help, and when a job that notifies on change finds just what it found last time.
 */
export async function endJobRunEarly(run: Run): Promise<Ending | undefined> {
  const { steps, task, planned: { plan } } = run;
  if (task.kind !== "job" || !(task.unlessUnchanged || task.backsOff)) return undefined;

  await enterStage(run, "execute");
  const watched = watchedNodes(plan.nodes);
  const { results, failure } = await execute(run, watched);
  if (failure && task.backsOff && isOutage(failure.error)) return { status: "failed", ...failure };
  const last = task.unlessUnchanged;
  if (!last || failure || watched.length === 0) return undefined;
  const { changed } = await steps.step(keys.change, async () => {
    const digest = await digestOf(watched, results);
    return { type: "change.judged", digest, changed: digest !== last.digest || (await run.spans.files()).length > 0 };
  });
  if (changed) return undefined;
  const checks = await runChecks(run, 1, results, watched);
  if (checks.some((check) => check.findings.length > 0)) return undefined;

  const skipped = { status: "skipped", output: "", error: "Nothing has changed." } as const;
  for (const { id: node } of plan.nodes.filter(({ id }) => !results.has(id))) {
    await steps.record(keys.nodeEnd(node), { type: "node.finished", node, ...skipped });
  }
  const audit = checks.length > 0
    ? { verdict: "pass", by: "checks" } as const
    : { verdict: "skipped", by: "none" } as const;
  return { status: "done", answer: last.answer, audit: { ...audit, findings: [] } };
}

async function digestOf(nodes: PlanNode[], results: NodeResults): Promise<string> {
  const hash = createHash("sha256");
  for (const { id } of nodes) {
    const { output = "", file } = results.get(id) ?? {};
    hash.update(`\0${id}\0`).update(file ? await Deno.readFile(file) : output);
  }
  return hash.digest("hex");
}
