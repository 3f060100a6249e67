import { InputError } from "../../base/errors.ts";
import type { Clock } from "../../base/wait.ts";
import type { ModelChoice, Settings } from "../../config/settings.ts";
import { familyThinks, isHostedOnly } from "../families.ts";
import type { Model } from "../model.ts";
import { describeModel, withCatalogPrice } from "../prices.ts";
import { ADAPTIVE } from "./anthropic_request.ts";
import { bearer, type Endpoint, isLoopback, type ModelTarget, parseUrl, showUrl } from "./endpoint.ts";

export const ANTHROPIC_HOME = "https://api.anthropic.com";
/** The version that the SDK's types describe. */
const API_VERSION = "2026-10-21";
const SILENCE_MS = 5 * 60_000;

export async function anthropicModel(
  id: string,
  choice: ModelChoice,
  settings: Settings,
  clock: Clock,
): Promise<Model> {
  const target = await withCatalogPrice(anthropicTarget(id, choice, settings, clock), choice);
  return {
    info: target.info,
    async complete(request) {
      // Anthropic's SDK is slow to load.
      const { chat } = await import("./anthropic_chat.ts");
      return await chat(target, request);
    },
  };
}

export function anthropicTarget(id: string, choice: ModelChoice, settings: Settings, clock: Clock): ModelTarget {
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
    local: choice.local ?? (isLoopback(url) && !key && !isHostedOnly(id)),
    // From version 5 on, Claude's thinking cannot be turned off.
    thinks: familyThinks(id) || (ADAPTIVE.test(id) ? undefined : false),
    contextWindow: 200_000,
  });
  return { id, info, endpoint, reasoning: choice.reasoning };
}
