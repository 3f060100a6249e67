/** Stands in for the model APIs during a conversation: it adds the user's key, meters each call, and stops at the budget. */
import { Buffer } from "node:buffer";
import type { Settings } from "../../config/settings.ts";
import { isObject, type JsonObject, parseJson } from "../../models/json.ts";
import { reserveCall } from "../../models/meter.ts";
import { imageTokens } from "../../models/prices.ts";
import type { Target } from "../../models/providers/endpoint.ts";
import { BudgetError, InputError, messageOf } from "../../protocol/errors.ts";
import type { AgentHost } from "../../tools/agent_host.ts";
import type { Manifest } from "../manifest.ts";
import { anthropicApi } from "./anthropic.ts";
import { type Api, Refusal } from "./api.ts";
import { openAiApi } from "./openai.ts";
import { type ApiName, providersOf, targetFor } from "./providers.ts";
import { type Relay, relay } from "./relay.ts";

/** No DNS knows it. The agent's proxy does. */
export const GATEWAY_HOST = "models.internal";

const APIS: Record<ApiName, Api> = { anthropic: anthropicApi, openai: openAiApi };
const COUNTING = "/v1/messages/count_tokens";
const ROUTES: Record<string, ApiName> = {
  "/v1/messages": "anthropic",
  [COUNTING]: "anthropic",
  "/v1/chat/completions": "openai",
};

const MAX_BODY_MB = 10;
const MAX_CALLS_AT_ONCE = 64;
/** For what a provider adds to a prompt unseen, such as its instructions for tools. */
const HIDDEN_TOKENS = 2000;

export interface Surroundings {
  host: AgentHost;
  settings: Settings;
  warn(text: string): void;
}

/** Returns nothing for an agent that asks for no model. */
export function openGateway(manifest: Manifest, around: Surroundings): Gateway | undefined {
  const providers = providersOf(manifest, around.settings);
  return providers.size > 0 ? new Gateway(providers, manifest.runtime.default_model?.model, around) : undefined;
}

export class Gateway implements AsyncDisposable {
  readonly #budget = new AbortController();
  /** Its reason is the `BudgetError`. */
  readonly outOfBudget = this.#budget.signal;
  /** The agent's stand-in for a key. It also keeps out the other programs of this machine. */
  readonly #token = `agent-${crypto.randomUUID()}`;
  readonly #closing = new AbortController();
  readonly #calls = new Set<Promise<void>>();
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#answer(request));
  readonly port = this.#server.addr.port;

  constructor(
    private readonly providers: ReturnType<typeof providersOf>,
    private readonly defaultModel: string | undefined,
    private readonly around: Surroundings,
  ) {}

  /** The variables that the vendors' SDKs read. */
  get env(): Record<string, string> {
    const url = `http://${GATEWAY_HOST}:${this.port}`;
    const model = this.around.host.model?.replace(/^\w+\//, "") ?? this.defaultModel;
    return {
      ...this.providers.has("anthropic") && { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: this.#token },
      ...this.providers.has("openai") && { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: this.#token },
      ...model && { AGENT_MODEL: model },
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#calls, this.#server.shutdown()]);
  }

  #answer(request: Request): Promise<Response> {
    const { promise: response, resolve: respond } = Promise.withResolvers<Response>();
    const path = new URL(request.url).pathname;
    const call = this.#serve(request, path, respond).catch((error) => {
      const status = this.#statusOf(error);
      const body = APIS[ROUTES[path] ?? "openai"].errorBody(status, this.around.host.redactor.text(messageOf(error)));
      respond(Response.json(body, { status }));
    }).finally(() => this.#calls.delete(call));
    this.#calls.add(call);
    return response;
  }

  /** Also tells the user, who can act on it where the agent cannot. */
  #statusOf(error: unknown): number {
    if (error instanceof BudgetError) {
      this.#budget.abort(error);
      return 402;
    }
    if (!this.#closing.signal.aborted) this.around.warn(messageOf(error));
    return error instanceof Refusal ? error.status : error instanceof InputError ? 400 : 502;
  }

  async #serve(request: Request, path: string, respond: (response: Response) => void): Promise<void> {
    const key = request.headers.get("x-api-key") ?? request.headers.get("authorization")?.replace(/^Bearer /, "");
    if (key !== this.#token) {
      throw new Refusal(401, "An agent's call to a model must use the key in ANTHROPIC_API_KEY or OPENAI_API_KEY.");
    }
    const name = request.method === "POST" ? ROUTES[path] : undefined;
    if (!name) throw new Refusal(404, `An agent can only POST to ${Object.keys(ROUTES).join(", ")}.`);
    if (this.#calls.size >= MAX_CALLS_AT_ONCE) {
      throw new Refusal(429, `An agent can make ${MAX_CALLS_AT_ONCE} calls to a model at once.`);
    }
    const api = APIS[name];
    const asked = await readBody(request);
    const images = api.check(asked);
    const target = await this.#targetFor(name, path, asked.model);
    const body = { ...asked, model: target.id };
    const { endpoint } = target;
    const call = {
      endpoint: {
        ...endpoint,
        headers: api.headers(endpoint.headers, request.headers),
        remedies: { ...endpoint.remedies, missing: "To answer the agent with another model, add --model SPEC." },
      },
      meter: api.meter(body),
      redactor: this.around.host.redactor,
      signal: this.#closing.signal,
    };
    if (path === COUNTING) return await relay({ ...call, body }, respond);
    await relay({ ...call, ...await this.#pay(api, body, images, target) }, respond);
  }

  async #targetFor(api: ApiName, path: string, asked: unknown): Promise<Target> {
    const { host, settings } = this.around;
    const provider = this.providers.get(api);
    if (!provider) throw new Refusal(403, `agent.yaml does not ask for the API of ${api}.`);
    const id = asked ?? this.defaultModel;
    if (typeof id !== "string" || !/^[!-~]{1,200}$/.test(id)) throw new Refusal(400, "The call must name a model.");
    const wish = {
      api,
      path,
      spec: host.model ?? `${provider}/${id}`,
      named: host.model !== undefined || id === this.defaultModel,
    };
    const target = await targetFor(wish, settings, host.clock);
    if (!host.localOnly || target.info.local) return target;
    throw new Refusal(403, `${wish.spec} would send content to ${target.info.provider}, but this run is local-only.`);
  }

  /** Sets aside the most that the call can cost. A stranger wrote it, so every byte counts as a token. */
  async #pay(api: Api, body: JsonObject, images: string[], target: Target): Promise<Pick<Relay, "body" | "payment">> {
    const { info } = target;
    const bytes = Buffer.byteLength(JSON.stringify(body)) - Buffer.byteLength(images.join(""));
    const input = HIDDEN_TOKENS + bytes + images.length * imageTokens(info);
    const output = api.maxTokens(body) ?? info.maxTokens;
    if (typeof output !== "number" || !Number.isSafeInteger(output) || output < 1) {
      throw new Refusal(400, "The call's limit on output tokens must be a whole number above 0.");
    }
    const { account, clock } = this.around.host;
    const call = { clock, signal: this.#closing.signal };
    const { reservation, maxTokens, settle } = await reserveCall(
      info,
      await account(info.local),
      { input, output },
      call,
    );
    return { body: api.bound(body, maxTokens, target), payment: { settle, release: reservation.release } };
  }
}

async function readBody(request: Request): Promise<JsonObject> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    if ((size += chunk.length) > MAX_BODY_MB * 2 ** 20) {
      throw new Refusal(413, `An agent's call to a model is larger than the limit of ${MAX_BODY_MB} MB.`);
    }
    chunks.push(chunk);
  }
  const body = parseJson(Buffer.concat(chunks).toString());
  if (isObject(body)) return body;
  throw new Refusal(400, "An agent's call to a model must be a JSON object.");
}
