/** Getting a first model, and choosing another. */
import { probeOllama, RECOMMENDED_MODEL } from "../models/ollama_host.ts";
import { CLAUDE, createRouter } from "../models/router.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { Service } from "./service.ts";

export { failedForNoModel } from "../run/ask_model.ts";
export { parseSpec } from "../models/spec.ts";
export { pullModel } from "../models/ollama_host.ts";

/** The model to offer, if Ollama is running and has none of its own that can call tools. */
export async function modelToPull({ settings, clock }: Service): Promise<string | undefined> {
  const { reachable, models } = await probeOllama(settings, clock);
  return reachable && !models.some((model) => model.tools && model.local) ? RECOMMENDED_MODEL : undefined;
}

/** The model that each role would have in a run of this request. It throws for one that cannot be used, and calls none. */
export async function modelsFor(
  { settings, clock }: Service,
  request: RunRequest,
): Promise<[role: string, spec?: string][]> {
  const { model, auditModel, baseUrl, localOnly = false, mock = false } = request;
  const router = createRouter({ settings, clock, model, auditModel, baseUrl, localOnly, mock });
  const roles = ["cheap", "worker", "auditor"] as const;
  return await Promise.all(roles.map(async (role) => [role, (await router.model(role))?.info.spec]));
}

/** Models that are worth suggesting: those of the settings, of Ollama, and Claude if there is a key. */
export async function modelsAtHand({ settings, clock }: Service): Promise<string[]> {
  const { models } = await probeOllama(settings, clock);
  return [
    ...new Set([
      ...Object.values(settings.models).flatMap((choice) => choice?.model ?? []),
      ...models.filter(({ tools }) => tools).map(({ name }) => `ollama/${name}`),
      ...settings.providers.anthropic.apiKey ? Object.values(CLAUDE) : [],
    ]),
  ];
}
