import { Ollama, type ProgressResponse } from "ollama/browser";
import { messageOf } from "../../base/errors.ts";
import { ModelError } from "../model.ts";
import type { Endpoint } from "./endpoint.ts";
import { exchange } from "./exchange.ts";

export type PullProgress = Pick<ProgressResponse, "status"> & Partial<ProgressResponse>;

export function pull(
  endpoint: Endpoint,
  model: string,
  onProgress: (progress: PullProgress) => void,
  signal: AbortSignal,
): Promise<void> {
  return exchange(endpoint, signal, async (fetch) => {
    const steps = await new Ollama({ host: endpoint.url.href, fetch }).pull({ model, stream: true });
    try {
      for await (const { status, completed, total } of steps) onProgress({ status, completed, total });
    } catch (error) {
      const remedy = "Check the name and the network; another try carries on where this one stopped.";
      throw new ModelError("settings", `Ollama could not pull ${model} (${messageOf(error)}). ${remedy}`);
    }
  });
}
