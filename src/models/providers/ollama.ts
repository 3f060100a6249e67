import type { ModelChoice, Settings } from "../../config/settings.ts";
import type { Clock } from "../../protocol/wait.ts";
import { type Model, ModelError } from "../model.ts";
import { describeModel } from "../prices.ts";
import { isLoopback } from "./endpoint.ts";
import { hasCloudTag, isLoaded, ollamaEndpoint, ollamaUrl, showModel, unlessFailing } from "../ollama_host.ts";

/** The window that we ask for. Memory grows with it, and the server's own default of 4,096 is too small for tools. */
const DEFAULT_WINDOW = 32_768;

/** A server that is down, or lacks the model, fails the calls and not this, so that the work can move up instead. */
export async function ollamaModel(id: string, choice: ModelChoice, settings: Settings, clock: Clock): Promise<Model> {
  const url = ollamaUrl(choice.base_url ?? settings.providers.ollama.host);
  const endpoint = ollamaEndpoint(url, clock, id);
  let shown = await unlessFailing(showModel(endpoint, id));
  const forwarded = shown ? !shown.local : hasCloudTag(id);
  const place = isLoopback(url) ? "Ollama on this machine" : `Ollama at ${url.host}`;
  // The server lowers the window to the trained length without a word.
  const contextWindow = Math.min(choice.context_window ?? DEFAULT_WINDOW, shown?.trainedWindow ?? Infinity);
  const info = describeModel({ ...choice, context_window: contextWindow }, {
    provider: forwarded ? "Ollama's cloud" : place,
    local: !forwarded && choice.local !== false,
    contextWindow,
    tools: shown?.tools,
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
      const { chat } = await import("./ollama_client.ts");
      return await chat({ id, info, endpoint, temperature: choice.temperature, forwarded }, request);
    },
  };
}
