import type { ModelChoice, Settings } from "../../config/settings.ts";
import { InputError } from "../../protocol/errors.ts";
import type { Clock } from "../../protocol/wait.ts";
import type { Model } from "../model.ts";
import { describeModel } from "../prices.ts";
import { bearer, checkHeaders, type Endpoint, isLoopback, parseUrl } from "./endpoint.ts";
import { chat } from "./openai_chat.ts";
import type { OpenAiTarget } from "./openai_request.ts";
import { hasCloudTag } from "../ollama_host.ts";

export const OPENAI_HOME = "https://api.openai.com";
const DEFAULT_TIMEOUT_SECONDS = 300;
const CHAT = "chat/completions";

export function openAiModel(id: string, choice: ModelChoice, settings: Settings, clock: Clock): Model {
  const target = openAiTarget(id, choice, settings, clock, CHAT);
  return { info: target.info, complete: (request) => chat(target, request) };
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
  // The key, headers and path were given for one server. With no key and no address, that is whichever is chosen.
  const atHome = base.origin === home.origin || (!openai.apiKey && !openai.baseUrl);
  const headers = atHome
    ? { ...bearer(openai.apiKey, "OPENAI_API_KEY"), ...checkHeaders(openai.extraHeaders, "OPENAI_EXTRA_HEADERS") }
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
    local: !hasCloudTag(id) && (choice.local ?? (isLoopback(base) && !hasKey)),
    contextWindow: official ? 128_000 : 32_768,
  });
  return {
    id,
    info,
    endpoint,
    temperature: choice.temperature,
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
