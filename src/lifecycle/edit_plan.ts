/** The change that a rewind makes to its node. */
import { InputError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { filesAskedFor } from "../context/file_names.ts";
import { type Args, editArgs } from "../protocol/conversation.ts";
import type { Planned } from "../protocol/events.ts";
import { referencesIn } from "../protocol/graph.ts";
import { isToolNode, type Plan, type PlanNode, REFERENCE } from "../protocol/plan.ts";
import { FORK_NOTE } from "../protocol/run_view.ts";
import type { Service } from "../run/run.ts";
import { refuseMasks } from "./control.ts";
import { readPlan } from "./start.ts";

export interface NodeEdit {
  node: string;
  args?: Args;
  tool?: string;
  prompt?: string;
}

/** The auditor judges by the task, and would otherwise have the user's own change repaired away. */
export function editedTask(
  task: string | undefined,
  { origin }: Planned,
  { node, prompt, tool, args }: NodeEdit,
): string | undefined {
  if (origin === "direct") return prompt ?? task;
  const change = prompt ?? ((tool || args) && JSON.stringify({ tool, args }));
  if (origin !== "planner" || !task || !change) return task;
  return `${task}${FORK_NOTE}${node}, and this goes first: ${change}`;
}

export async function editedPlan(
  service: Service,
  { plan, origin }: Planned,
  options: NodeEdit,
  values: string[],
): Promise<Plan> {
  const ids = plan.nodes.map((node) => node.id);
  const node = plan.nodes[ids.indexOf(options.node)];
  if (!node) {
    const help = didYouMean(options.node, ids) || ` It has ${ids.slice(0, 20).join(", ")}.`;
    throw new InputError(`The plan has no node "${options.node}".${help}`);
  }
  refuseMasks([options.args, options.prompt]);
  // A planner's steps are given their inputs anyway, and a task is no template.
  const prompt = origin === "user" && options.prompt ? withInputsOf(node, options.prompt) : options.prompt;
  const edited = editedNode(node, { ...options, prompt });
  if (edited === node) return plan;
  if (origin === "direct" && !isToolNode(edited)) {
    return { ...plan, nodes: [{ ...edited, checks: filesAskedFor(edited.prompt).map((file) => ({ file })) }] };
  }
  const text = JSON.stringify({ ...plan, nodes: plan.nodes.map((other) => other === node ? edited : other) });
  return await readPlan(service, text, "the changed plan", values);
}

/** "Make it a table" means the same material as before. */
function withInputsOf(node: PlanNode, prompt: string): string {
  if (isToolNode(node) || referencesIn(prompt).length > 0) return prompt;
  return [prompt, ...new Set(node.prompt.match(REFERENCE))].join("\n\n");
}

function editedNode(node: PlanNode, { args, tool, prompt }: NodeEdit): PlanNode {
  const { id, needs, checks, risk } = node;
  if (prompt !== undefined) {
    if (args || tool) throw new InputError("A node has a prompt or a tool call. Give --prompt, or --tool and --args.");
    return isToolNode(node) ? { id, needs, checks, risk, prompt } : { ...node, prompt };
  }
  if (!args && tool === undefined) return node;
  if (isToolNode(node) && (tool === undefined || tool === node.tool)) {
    return { ...node, args: editArgs(node.args, args) };
  }
  if (tool === undefined) {
    throw new InputError(`Node ${id} is a prompt and has no arguments. Use --prompt, or add --tool.`);
  }
  return { id, needs, checks, risk, tool, args: args ?? (isToolNode(node) ? node.args : {}) };
}
