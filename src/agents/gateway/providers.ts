/** Which of the user's model servers an agent may call, and how a call reaches one. */
import { hostMatches, joinHostPort } from "../../../sandbox/egress/hosts.ts";
import type { Clock } from "../../base/wait.ts";
import type { ModelChoice, Settings } from "../../config/settings.ts";
import { ollamaEndpoint } from "../../models/ollama_host.ts";
import { withCatalogPrice } from "../../models/prices.ts";
import { ANTHROPIC_HOME, anthropicTarget } from "../../models/providers/anthropic.ts";
import type { ModelTarget } from "../../models/providers/endpoint.ts";
import { ollamaModel } from "../../models/providers/ollama.ts";
import { OPENAI_HOME, openAiTarget } from "../../models/providers/openai.ts";
import { parseSpec, type Spec } from "../../models/spec.ts";
import type { Manifest } from "../manifest.ts";
import { GatewayError } from "./api.ts";

export type ApiName = "anthropic" | "openai";

const HOMES: Record<ApiName, string> = { anthropic: ANTHROPIC_HOME, openai: OPENAI_HOME };
const VENDORS: Record<ApiName, string> = { anthropic: "Anthropic", openai: "OpenAI" };
const API_NAMES = Object.keys(HOMES) as ApiName[];

/** The vendor's own address, and the one in the user's settings. */
function addressesOf(api: ApiName, settings: Settings): [host: string, port: number][] {
  return [HOMES[api], settings.providers[api].baseUrl ?? []].flat().map((text) => {
    const { hostname, port, protocol } = new URL(text);
    return [hostname.replace(/^\[|\]$/g, ""), Number(port) || (protocol === "https:" ? 443 : 80)];
  });
}

export function apiAt(name: string, port: number, settings: Settings): ApiName | undefined {
  return API_NAMES.find((api) =>
    addressesOf(api, settings).some((address) => hostMatches(joinHostPort(...address), name, port))
  );
}

/** The provider behind each API that the manifest asks for, by a host or by its default model. Ollama speaks both. */
export function providersOf({ permissions, runtime }: Manifest, settings: Settings): Map<ApiName, Spec["provider"]> {
  const preferred = runtime.default_model?.provider;
  return new Map(API_NAMES.flatMap((api): [ApiName, Spec["provider"]][] => {
    const declared = addressesOf(api, settings).some((address) =>
      permissions.network.some(({ domain }) => hostMatches(domain, ...address))
    );
    if (declared || preferred === api) return [[api, api]];
    return preferred === "ollama" ? [[api, preferred]] : [];
  }));
}

/**
 * Names the providers that would see what the agent sends to a model. `model` is the user's choice, which replaces the
 * agent's.
 */
export function describeProviders(manifest: Manifest, settings: Settings, model?: string): string[] {
  const names = providersOf(manifest, settings).values().map((provider) => {
    if (model !== undefined || provider === "ollama") return model ?? "Ollama";
    const { baseUrl } = settings.providers[provider];
    return baseUrl ? new URL(baseUrl).host : VENDORS[provider];
  });
  return [...new Set(names)];
}

export interface TargetQuery {
  api: ApiName;
  path: string;
  spec: string;
  /** Whether the user or the approved manifest chose this model. Otherwise only the agent's request names it. */
  named: boolean;
}

export async function targetFor(
  { api, path, spec, named }: TargetQuery,
  settings: Settings,
  clock: Clock,
): Promise<ModelTarget> {
  const { provider, id } = parseSpec(spec);
  const configured = Object.values(settings.models).find((choice) => choice?.model === spec);
  const choice: ModelChoice = configured ?? { model: spec };
  if (provider !== api && provider !== "ollama") {
    throw new GatewayError(
      400,
      `The agent speaks the API of ${api}, which ${spec} does not. Choose another with --model.`,
    );
  }
  if (provider === "openai") {
    const target = await withCatalogPrice(openAiTarget(id, choice, settings, clock, "chat/completions"), choice);
    // An OpenAI-compatible server may offer models that cost many times our estimate.
    const wasChosen = named || configured || id === settings.providers.openai.model;
    if (!target.info.priceEstimated || wasChosen || target.info.local) return target;
    throw new GatewayError(
      403,
      `The agent asks for ${spec}, whose price is not known. To allow it, add --model ${spec}`,
    );
  }
  const target = provider === "anthropic"
    ? await withCatalogPrice(anthropicTarget(id, choice, settings, clock), choice)
    : {
      id,
      info: (await ollamaModel(id, choice, settings, clock)).info,
      endpoint: ollamaEndpoint(settings, clock, id, choice.base_url),
    };
  target.endpoint.url.pathname = target.endpoint.url.pathname.replace(/\/*$/, path);
  return target;
}
