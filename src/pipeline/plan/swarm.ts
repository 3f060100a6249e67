/** A swarm is a shape of plan: a node for each profile, in a chain or side by side. */
import { findProfile } from "../../config/profiles.ts";
import { InputError } from "../../protocol/errors.ts";
import { isToolNode, type Plan, type PromptNode } from "../../protocol/plan.ts";
import { didYouMean } from "../../protocol/suggest.ts";
import type { Run } from "../run.ts";
import { survey } from "../surroundings/survey.ts";

const JOIN = "Join the reports above into one answer to the task. Say where they disagree.";

export function swarmPlan(
  run: Run,
  names: string[],
  { goal, checks }: Pick<Plan, "goal"> & Pick<PromptNode, "checks">,
): Plan {
  const parallel = run.view.request.strategy === "parallel";
  const nodes: PromptNode[] = [];
  const add = (name: string, node: Pick<PromptNode, "prompt" | "profile" | "tools">, waits: boolean): void => {
    let id = name;
    for (let n = 2; nodes.some((other) => other.id === id); n++) id = `${name}-${n}`;
    nodes.push({ id, ...node, needs: waits ? nodes.map((other) => other.id) : [], checks: [] });
  };
  for (const profile of names) add(profile.replaceAll(".", "_"), { profile, prompt: "Do your part of it." }, !parallel);
  if (parallel && names.length > 1) add("summary", { prompt: JOIN, tools: [] }, true);
  nodes.at(-1)?.checks.push(...checks);
  const reads = names.some((name) => findProfile(run.core.settings, name).tools?.includes("http_fetch"));
  return { goal, network: [], ...reads && { web: "read" }, nodes };
}

/** Gives a node its profile's tools, so that the plan's card and grant show them. */
export async function withProfileTools(run: Run, plan: Plan): Promise<Plan> {
  const { settings, tools: known } = run.core;
  const { tools: usable } = await survey(run);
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
