import type { Clock } from "../../base/wait.ts";
import type { ModelChoice, Settings } from "../../config/settings.ts";
import { isHostedOnly } from "../families.ts";
import { type Model, ModelError } from "../model.ts";
import { hasCloudTag, isLoaded, ollamaEndpoint, showModel, unlessFailing } from "../ollama_host.ts";
import { describeModel } from "../prices.ts";
import { isLoopback } from "./endpoint.ts";
import { chat } from "./ollama_chat.ts";

/** The window that we ask for. Memory grows with it, and the server's own default of 4,096 is too small for tools. */
const DEFAULT_WINDOW = 32_768;

/** If the server is down or lacks the model, only the calls fail, so that the run can escalate to another model. */
export async function ollamaModel(id: string, choice: ModelChoice, settings: Settings, clock: Clock): Promise<Model> {
  const endpoint = ollamaEndpoint(settings, clock, id, choice.base_url);
  let shown = await unlessFailing(showModel(endpoint, id));
  const forwarded = shown ? !shown.local : hasCloudTag(id);
  // A gateway can imitate Ollama. A model that is really there has weights, whatever its name.
  const isGateway = isHostedOnly(id) && !shown?.parameters;
  const place = isLoopback(endpoint.url) ? "Ollama on this machine" : `Ollama at ${endpoint.url.host}`;
  // The server lowers the window to the trained length without saying so.
  const contextWindow = Math.min(choice.context_window ?? DEFAULT_WINDOW, shown?.trainedWindow ?? Infinity);
  const info = describeModel({ ...choice, context_window: contextWindow }, {
    provider: forwarded ? "Ollama's cloud" : isGateway ? endpoint.url.host : place,
    local: !forwarded && (choice.local ?? !isGateway),
    contextWindow,
    tools: shown?.tools,
    sees: shown?.capabilities.includes("vision") ?? false,
    thinks: shown?.capabilities.includes("thinking") === true && choice.reasoning !== "off",
    parameters: shown?.parameters,
  });
  return {
    info,
    async complete(request) {
      shown ??= await showModel(endpoint, id, request.signal);
      if (info.local && !shown.local) {
        const message = `${info.spec} turns out to run in Ollama's cloud. Run again, or choose a local model.`;
        throw new ModelError("settings", message, { rejected: true });
      }
      if (!forwarded && !await isLoaded(endpoint, id, request.signal)) request.onProgress?.({ type: "loading" });
      const { temperature, reasoning } = choice;
      const canThink = shown.capabilities.includes("thinking");
      const ignoresFormat = forwarded || shown.mlx === true;
      return await chat({ id, info, endpoint, temperature, reasoning, canThink, ignoresFormat }, request);
    },
  };
}
