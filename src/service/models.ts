/** Getting a first model. */
import { probeOllama, RECOMMENDED_MODEL } from "../models/ollama_host.ts";
import { NO_MODEL } from "../models/router.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "./service.ts";

export { pullModel } from "../models/ollama_host.ts";

export function failedForNoModel(view: RunView): boolean {
  return view.stop?.error === NO_MODEL;
}

/** The model to offer, if Ollama is running and has none of its own that can call tools. */
export async function modelToPull({ settings, clock }: Service): Promise<string | undefined> {
  const { reachable, models } = await probeOllama(settings, clock);
  return reachable && !models.some((model) => model.tools && model.local) ? RECOMMENDED_MODEL : undefined;
}
