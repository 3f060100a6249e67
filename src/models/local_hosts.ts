import { InputError } from "../base/errors.ts";
import type { Settings } from "../config/settings.ts";
import { ollamaUrl } from "./ollama_host.ts";
import { parseSpec } from "./spec.ts";

/** The machines whose models count as local: those that run Ollama, and those that the user marked. */
export function localHosts({ models, providers }: Settings): string[] {
  const addresses = Object.values(models).flatMap(({ model, base_url, local }) => {
    const { provider } = parseSpec(model);
    if (provider === "ollama") return local === false ? [] : [base_url];
    return local ? [base_url ?? providers[provider].baseUrl] : [];
  });
  return [providers.ollama.host, ...addresses].flatMap(hostOf).filter((host) => host !== "ollama.com");
}

/** A bad address is reported when its model is opened. */
function hostOf(address: string | undefined): string[] {
  try {
    return address ? [ollamaUrl(address).hostname.replace(/^\[|\]$/g, "")] : [];
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}
