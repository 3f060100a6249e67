import { contextOf } from "../../context/context.ts";
import { embeddingProviders } from "../../memory/run_search.ts";
import type { Model } from "../../models/model.ts";
import type { Grant } from "../../protocol/grant.ts";
import { isToolNode, type Plan } from "../../protocol/plan.ts";
import { modelIfUp, requireModel } from "../../run/ask_model.ts";
import { toolsNamedIn } from "../../run/grant.ts";
import type { Policy } from "../../run/policy.ts";
import type { Run } from "../../run/run.ts";
import { profilesIn } from "./swarm.ts";

/** Who will see the user's content, for the plan's card. Throws `InputError` if the plan needs a model that is missing. */
export async function providersFor(run: Run, plan: Plan, grant: Grant, policy: Policy): Promise<string[]> {
  const { tools } = run.service;
  const usesModels = policy.newlyPlanned ||
    plan.nodes.some((node) => !isToolNode(node) || tools.get(node.tool)?.runsPrompt);
  const models = usesModels ? await workingModels(run, plan) : [];
  if (policy.audit === "always" || (policy.audit === "if-generated" && usesModels)) {
    models.push(await modelIfUp(run, "auditor"));
  }

  const providers = models.flatMap((model) => model?.info.provider ?? []);
  const named = new Set(toolsNamedIn(plan));
  for (const name of grant.tools) providers.push(...await tools.get(name)?.providers?.(run, named.has(name)) ?? []);
  if (models.length > 0) providers.push(...await embeddingProviders(run));
  return [...new Set(providers)];
}

async function workingModels(run: Run, plan: Plan): Promise<(Model | undefined)[]> {
  // The context is gathered meanwhile, since finding a model may take a request to Ollama.
  const [worker, cheap] = await Promise.all([requireModel(run, "worker"), modelIfUp(run, "cheap"), contextOf(run)]);
  const models = [cheap, worker];
  for (const profile of profilesIn(plan)) models.push(await requireModel(run, "worker", { profile }));
  return models;
}
