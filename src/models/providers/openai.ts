import * as z from "zod";
import { InputError } from "../../base/errors.ts";
import type { Clock } from "../../base/wait.ts";
import type { ModelChoice, Settings } from "../../config/settings.ts";
import { isHostedOnly } from "../families.ts";
import type { Model } from "../model.ts";
import { hasCloudTag, unlessFailing } from "../ollama_host.ts";
import { describeModel, withCatalogPrice } from "../prices.ts";
import { bearer, type Endpoint, isLoopback, parseUrl } from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import { chat } from "./openai_chat.ts";
import type { OpenAiTarget } from "./openai_request.ts";

export const OPENAI_HOME = "https://api.openai.com";
export const DEFAULT_OPENAI_MODEL = "gpt-4.1-mini";
const DEFAULT_TIMEOUT_SECONDS = 300;
const LISTING_MS = 5_000;
const OneModel = z.object({ data: z.tuple([z.object({ id: z.string().regex(/^[^\s*]+$/) })]) });
const CHAT = "chat/completions";

export async function openAiModel(id: string, choice: ModelChoice, settings: Settings, clock: Clock): Promise<Model> {
  const asked = openAiTarget(id, choice, settings, clock, CHAT);
  const isDefault = id === DEFAULT_OPENAI_MODEL && !settings.providers.openai.model;
  const served = isDefault && !asked.info.local ? await onlyModelAt(asked) : undefined;
  const actual = served ? { ...choice, model: `openai/${served}` } : choice;
  const target = await withCatalogPrice(openAiTarget(served ?? id, actual, settings, clock, CHAT), actual);
  return { info: target.info, complete: (request) => chat(target, request) };
}

/**
 * llama.cpp and its like answer to any name, so their users name no model. Our default is a hosted one, and would make
 * such a server pass for a gateway.
 */
async function onlyModelAt({ endpoint }: OpenAiTarget): Promise<string | undefined> {
  if (!isLoopback(endpoint.url) || Object.keys(endpoint.headers).length > 0) return undefined;
  const listed = await unlessFailing(fetchListing({ ...endpoint, url: new URL("../models", endpoint.url) }));
  return OneModel.safeParse(listed).data?.data[0].id;
}

/** The server's list of models, which is at the endpoint's address. It waits only briefly. Throws `ModelError`. */
export function fetchListing(endpoint: Endpoint): Promise<unknown> {
  return exchange(
    { ...endpoint, firstByteMs: LISTING_MS, idleMs: undefined },
    new AbortController().signal,
    async (fetch) => (await fetch(endpoint.url)).json(),
  );
}

/** `route` is the part of the path after the version. */
export function openAiTarget(
  id: string,
  choice: ModelChoice,
  settings: Settings,
  clock: Clock,
  route: string,
): OpenAiTarget {
  const { openai } = settings.providers;
  const home = parseUrl(openai.baseUrl ?? OPENAI_HOME, "OPENAI_BASE_URL");
  const base = choice.base_url ? parseUrl(choice.base_url, `The base URL of ${choice.model}`) : home;
  // The key, headers and path were given for one server. If no key or address is set, they go to the chosen one.
  const atHome = base.origin === home.origin || (!openai.apiKey && !openai.baseUrl);
  const headers = atHome
    ? { ...bearer(openai.apiKey, "OPENAI_API_KEY"), ...Object.fromEntries(new Headers(openai.extraHeaders)) }
    : {};
  const hasKey = Object.keys(headers).some((name) => /auth|key|token/.test(name));
  const official = base.origin === OPENAI_HOME;
  if (official && !hasKey) {
    throw new InputError(
      `${choice.model} needs a key. Set OPENAI_API_KEY in the environment or in ${settings.home}/.env, ` +
        "or name your own server with --base-url.",
    );
  }
  const silenceMs = (openai.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const endpoint: Endpoint = {
    name: choice.model,
    url: routeUrl(base, route, atHome && route === CHAT ? openai.chatCompletionsPath : undefined),
    headers,
    firstByteMs: silenceMs,
    idleMs: silenceMs,
    clock,
    remedies: {
      unreachable: "Check that the server is running, and its address (OPENAI_BASE_URL or --base-url).",
      key: hasKey
        ? "Check OPENAI_API_KEY."
        : "To send it one, set OPENAI_API_KEY, and set OPENAI_BASE_URL to this server.",
      missing: "Check the model's name (OPENAI_MODEL or --model) and the server's address.",
    },
  };
  const info = describeModel(choice, {
    provider: official ? "OpenAI" : base.host,
    // Ollama speaks this protocol too, and forwards its cloud models.
    local: !hasCloudTag(id) && (choice.local ?? (isLoopback(base) && !hasKey && !isHostedOnly(id))),
    contextWindow: official ? 128_000 : 32_768,
  });
  return {
    id,
    info,
    endpoint,
    temperature: choice.temperature,
    reasoning: choice.reasoning,
    official,
    toolChoice: !openai.disableToolChoice,
  };
}

/** `/v1` is added to a base whose path has no version. A forced path replaces the whole path, and never the host. */
function routeUrl(base: URL, route: string, forcedPath: string | undefined): URL {
  const url = new URL(base);
  if (forcedPath) {
    const forced = new URL(forcedPath, base.origin);
    url.pathname = forced.pathname;
    url.search = forced.search || base.search;
  } else {
    const path = base.pathname.replace(/(\/chat\/completions)?\/*$/, "");
    url.pathname = `${path}${/\/v\d/.test(path) ? "" : "/v1"}/${route}`;
  }
  return url;
}
