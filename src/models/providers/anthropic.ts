import type { ModelChoice, Settings } from "../../config/settings.ts";
import { InputError } from "../../protocol/errors.ts";
import type { Clock } from "../../protocol/wait.ts";
import type { Model } from "../model.ts";
import { describeModel } from "../prices.ts";
import { bearer, type Endpoint, isLoopback, parseUrl, showUrl, type Target } from "./endpoint.ts";

export const ANTHROPIC_HOME = "https://api.anthropic.com";
/** The version that the SDK's types describe. */
const API_VERSION = "2026-10-21";
const SILENCE_MS = 5 * 60_000;

export function anthropicModel(id: string, choice: ModelChoice, settings: Settings, clock: Clock): Model {
  const target = anthropicTarget(id, choice, settings, clock);
  return {
    info: target.info,
    async complete(request) {
      const { chat } = await import("./anthropic_chat.ts");
      return await chat(target, request);
    },
  };
}

export function anthropicTarget(id: string, choice: ModelChoice, settings: Settings, clock: Clock): Target {
  const { apiKey, baseUrl } = settings.providers.anthropic;
  const home = parseUrl(baseUrl ?? ANTHROPIC_HOME, "ANTHROPIC_BASE_URL");
  const url = choice.base_url ? parseUrl(choice.base_url, `The base URL of ${choice.model}`) : home;
  url.pathname = url.pathname.replace(/\/v1\/?$/, "");
  const key = url.origin === home.origin ? apiKey : undefined;
  if (!key && url.origin === ANTHROPIC_HOME) {
    throw new InputError(
      `${choice.model} needs a key. Set ANTHROPIC_API_KEY in the environment or in ${settings.home}/.env, ` +
        "or choose another model.",
    );
  }
  const endpoint: Endpoint = {
    name: choice.model,
    url,
    headers: { "anthropic-version": API_VERSION, ...bearer(key, "ANTHROPIC_API_KEY") },
    firstByteMs: SILENCE_MS,
    idleMs: SILENCE_MS,
    clock,
    remedies: {
      unreachable: "Check the network and ANTHROPIC_BASE_URL.",
      key: key
        ? "Check ANTHROPIC_API_KEY."
        : `To send it one, set ANTHROPIC_API_KEY and ANTHROPIC_BASE_URL=${showUrl(url)}`,
      missing: "Check the model's id. If the account lacks a 5.6 model, try its 5.5.",
    },
  };
  const info = describeModel(choice, {
    provider: url.origin === ANTHROPIC_HOME ? "Anthropic" : url.host,
    local: choice.local ?? (isLoopback(url) && !key),
    contextWindow: 200_000,
  });
  return { id, info, endpoint };
}
