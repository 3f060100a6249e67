/** Builds the heals and the repair of a job run into its plan, so that the next job run does not need them. */
import { editArgs } from "../protocol/conversation.ts";
import type { Entry } from "../protocol/events.ts";
import { type Check, isToolNode, type Plan, type PlanNode, type PromptNode } from "../protocol/plan.ts";
import { foldRun, type RunView, titleOf } from "../protocol/run_view.ts";
import { oneLine, paragraphs } from "../base/text.ts";

const FINDING_CHARS = 300;

/** `entries` are the journal of a job run that succeeded. Returns undefined if its plan worked unchanged. */
export function repairedPlan(entries: Entry[]): Plan | undefined {
  const view = foldRun(entries);
  const plan = view.planned?.plan;
  if (!plan) return undefined;
  const healed = plan.nodes.map((node) => withHealedArgs(node, entries));
  const repair = entries.findLast((entry) => entry.type === "repair.planned")?.repair;
  const nodes = repair ? withRepair(healed, repair, view, entries) : healed;
  return JSON.stringify(nodes) === JSON.stringify(plan.nodes) ? undefined : { ...plan, nodes };
}

function withHealedArgs(node: PlanNode, entries: Entry[]): PlanNode {
  const heals = entries.filter((entry) => entry.type === "fix.found").filter((heal) => heal.node === node.id);
  const heal = heals.at(-1);
  // Installed packages are gone after the run, so arguments that needed them would fail next time.
  if (!isToolNode(node) || !heal?.args || heals.some(({ install }) => install)) return node;
  const answer = entries.filter((entry) => entry.type === "approval.answered")
    .find(({ id }) => id === `${heal.key}/approval`);
  return { ...node, args: editArgs(heal.args, answer?.args) };
}

/** Keeps the nodes that worked, and adds a last node that does what the repair did and takes over the failed checks. */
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

  // A finding may quote "{{", which must not be read as a reference.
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
