/** A swarm is a shape of plan: a node for each profile, in a chain or side by side. */
import { InputError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { findProfile } from "../../config/profiles.ts";
import { contextOf } from "../../context/context.ts";
import { isToolNode, type Plan, type PromptNode } from "../../protocol/plan.ts";
import type { Run } from "../../run/run.ts";
import type { Task } from "../../run/task.ts";
import { httpFetch } from "../../tools/web/tools.ts";

const JOIN = "Join the reports above into one answer to the task. Say where they disagree.";

export function swarmPlan(
  run: Run,
  { profiles: names, parallel }: Extract<Task, { kind: "swarm" }>,
  { goal, checks }: Pick<Plan, "goal"> & Pick<PromptNode, "checks">,
): Plan {
  const nodes: PromptNode[] = [];
  const add = (name: string, node: Pick<PromptNode, "prompt" | "profile" | "tools">, waits: boolean): void => {
    let id = name;
    for (let n = 2; nodes.some((other) => other.id === id); n++) id = `${name}-${n}`;
    nodes.push({ id, ...node, needs: waits ? nodes.map((other) => other.id) : [], checks: [] });
  };
  for (const profile of names) add(profile.replaceAll(".", "_"), { profile, prompt: "Do your part of it." }, !parallel);
  if (parallel && names.length > 1) add("summary", { prompt: JOIN, tools: [] }, true);
  nodes.at(-1)?.checks.push(...checks);
  const reads = names.some((name) => findProfile(run.service.settings, name).tools?.includes(httpFetch.name));
  return { goal, network: [], ...reads && { web: "read" }, nodes };
}

/** Gives a node its profile's tools, so that the plan's card and grant show them. */
export async function withProfileTools(run: Run, plan: Plan): Promise<Plan> {
  if (profilesIn(plan).length === 0) return plan;
  const { settings, tools: known } = run.service;
  const { tools: usable } = await contextOf(run);
  const nodes = plan.nodes.map((node) => {
    if (isToolNode(node) || node.profile === undefined) return node;
    const { tools } = findProfile(settings, node.profile);
    const unknown = settings.profiles[node.profile]?.tools?.find((name) => !known.has(name));
    if (unknown) {
      throw new InputError(
        `Profile ${node.profile}: there is no tool "${unknown}".${didYouMean(unknown, known.keys())}`,
      );
    }
    return { ...node, tools: node.tools ?? tools?.filter((name) => usable.includes(name)) };
  });
  return { ...plan, nodes };
}

export function profilesIn({ nodes }: Plan): string[] {
  return nodes.flatMap((node) => isToolNode(node) ? [] : node.profile ?? []);
}
