/** Turns the repairs of a firing into a plan that would not have needed them. */
import { editArgs } from "../protocol/approval.ts";
import type { Entry } from "../protocol/events.ts";
import { type Check, isToolNode, type Plan, type PlanNode, type PromptNode } from "../protocol/plan.ts";
import { foldRun, type RunView, titleOf } from "../protocol/run_view.ts";
import { oneLine, paragraphs } from "../protocol/text.ts";

const FINDING_CHARS = 300;

/** `entries` are those of a firing that is done. Returns nothing if its plan worked as it was. */
export function mendedPlan(entries: Entry[]): Plan | undefined {
  const view = foldRun(entries);
  const plan = view.planned?.plan;
  if (!plan) return undefined;
  const fixed = plan.nodes.map((node) => withFix(node, entries));
  const repair = entries.findLast((entry) => entry.type === "repair.planned")?.repair;
  const nodes = repair ? withRepair(fixed, repair, view, entries) : fixed;
  return JSON.stringify(nodes) === JSON.stringify(plan.nodes) ? undefined : { ...plan, nodes };
}

function withFix(node: PlanNode, entries: Entry[]): PlanNode {
  const fixes = entries.filter((entry) => entry.type === "fix.found").filter((fix) => fix.node === node.id);
  const fix = fixes.at(-1);
  // Packages last for one run, so arguments that needed them would not work alone.
  if (!isToolNode(node) || !fix?.args || fixes.some(({ install }) => install)) return node;
  const answer = entries.filter((entry) => entry.type === "approval.answered")
    .find(({ id }) => id === `${fix.key}/approval`);
  return { ...node, args: editArgs(fix.args, answer?.args) };
}

/** Keeps the nodes that worked. A last node does the rest, as the repair did, and takes over the checks that failed. */
function withRepair(nodes: PlanNode[], repair: PromptNode, view: RunView, entries: Entry[]): PlanNode[] {
  const failed = new Set(
    entries.flatMap((entry) =>
      entry.type === "check.finished" && entry.findings.length > 0 ? [JSON.stringify([entry.node, entry.check])] : []
    ),
  );
  const worked = ({ id }: PlanNode): boolean => view.nodes.get(id)?.status === "done";
  const stays = (node: PlanNode, check: Check): boolean =>
    worked(node) && !failed.has(JSON.stringify([node.id, check]));
  const kept = nodes.filter(worked).map((node) => ({
    ...node,
    checks: node.checks.filter((check) => stays(node, check)),
  }));
  const needed = new Set(kept.flatMap((node) => node.needs));
  const needs = kept.map(({ id }) => id).filter((id) => !needed.has(id));

  // A finding may quote anything, and must not read as a reference.
  const findings = entries.flatMap((entry) => entry.type === "audit.finished" ? entry.findings : [])
    .map((finding) => `- ${oneLine(finding, FINDING_CHARS).replace(/\{(?=\{)/g, "{ ")}`);
  const prompt = paragraphs(
    titleOf(view),
    ...needs.map((id) => `The step ${id} has run already, and gave: {{${id}}}`),
    `Finish the task. An earlier plan for it fell short like this:\n${findings.join("\n")}`,
  );
  const checks = nodes.flatMap((node) => node.checks.filter((check) => !stays(node, check)));
  let id = "finish";
  while (kept.some((node) => node.id === id)) id += "_";
  return [...kept, { ...repair, id, prompt, needs, checks }];
}
