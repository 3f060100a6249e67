/**
 * A local proxy for the model APIs. It adds the user's key to an agent's calls, meters them, and stops at the budget.
 */
import { Buffer } from "node:buffer";
import { BudgetError, InputError, messageOf } from "../../base/errors.ts";
import { isObject, type JsonObject, parseJson } from "../../base/json.ts";
import { reserveCall } from "../../models/meter.ts";
import { imageTokens } from "../../models/prices.ts";
import { replyLimitBytes } from "../../models/providers/bounded.ts";
import type { ModelTarget } from "../../models/providers/endpoint.ts";
import { accountFor } from "../../run/budget.ts";
import type { Run } from "../../run/run.ts";
import type { ToolContext } from "../../tools/tool.ts";
import type { Manifest } from "../manifest.ts";
import { anthropicApi } from "./anthropic.ts";
import { GatewayError, type ModelApi } from "./api.ts";
import { openAiApi } from "./openai.ts";
import { withPreparedPictures } from "./pictures.ts";
import { type ApiName, providersOf, targetFor } from "./providers.ts";
import { relay, type RelayedCall } from "./relay.ts";

/** This name is not in DNS. Only the agent's egress proxy resolves it. */
export const GATEWAY_HOST = "models.internal";

const APIS: Record<ApiName, ModelApi> = { anthropic: anthropicApi, openai: openAiApi };
const COUNTING = "/v1/messages/count_tokens";
const ROUTES: Record<string, ApiName> = {
  "/v1/messages": "anthropic",
  [COUNTING]: "anthropic",
  "/v1/chat/completions": "openai",
};

const MAX_BODY_MB = 10;
const MAX_CALLS_AT_ONCE = 64;
/** An allowance for text that a provider adds to a prompt, such as its instructions for tools. */
const HIDDEN_TOKENS = 2000;

export class Gateway implements AsyncDisposable {
  readonly #budget = new AbortController();
  /** Its reason is the `BudgetError`. */
  readonly outOfBudget = this.#budget.signal;
  /** The agent gets this instead of a real key. It also keeps other programs on this machine out. */
  readonly #token = `agent-${crypto.randomUUID()}`;
  readonly #closing = new AbortController();
  readonly #calls = new Set<Promise<void>>();
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#answer(request));
  readonly port = this.#server.addr.port;
  readonly #providers: ReturnType<typeof providersOf>;
  readonly #defaultModel?: string;
  /** A model that the user chose in place of the agent's own. In a plan, --model is for the prompts. */
  readonly #chosenModel?: string;

  constructor(manifest: Manifest, private context: ToolContext<Run>, private warn: (text: string) => void) {
    const { run } = context;
    this.#providers = providersOf(manifest, run.service.settings);
    this.#defaultModel = manifest.runtime.default_model?.model;
    this.#chosenModel = run.task.kind === "agent" ? run.options.model : undefined;
  }

  /** The variables that the vendors' SDKs read. */
  get env(): Record<string, string> {
    const url = `http://${GATEWAY_HOST}:${this.port}`;
    const model = this.#chosenModel?.replace(/^\w+\//, "") ?? this.#defaultModel;
    return {
      ...this.#providers.has("anthropic") && { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: this.#token },
      ...this.#providers.has("openai") && { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: this.#token },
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
      const body = APIS[ROUTES[path] ?? "openai"].errorBody(
        status,
        this.context.run.service.redactor.text(messageOf(error)),
      );
      respond(Response.json(body, { status }));
    }).finally(() => this.#calls.delete(call));
    this.#calls.add(call);
    return response;
  }

  /** The HTTP status for an error. It also warns the user, who can often remove a cause that the agent cannot. */
  #statusOf(error: unknown): number {
    if (error instanceof BudgetError) {
      this.#budget.abort(error);
      return 402;
    }
    if (!this.#closing.signal.aborted) this.warn(messageOf(error));
    return error instanceof GatewayError ? error.status : error instanceof InputError ? 400 : 502;
  }

  async #serve(request: Request, path: string, respond: (response: Response) => void): Promise<void> {
    const key = request.headers.get("x-api-key") ?? request.headers.get("authorization")?.replace(/^Bearer /, "");
    if (key !== this.#token) {
      throw new GatewayError(
        401,
        "An agent's call to a model must use the key in ANTHROPIC_API_KEY or OPENAI_API_KEY.",
      );
    }
    const name = request.method === "POST" ? ROUTES[path] : undefined;
    if (!name) throw new GatewayError(404, `An agent can only POST to ${Object.keys(ROUTES).join(", ")}.`);
    if (this.#calls.size >= MAX_CALLS_AT_ONCE) {
      throw new GatewayError(429, `An agent can make ${MAX_CALLS_AT_ONCE} calls to a model at once.`);
    }
    const api = APIS[name];
    const asked = this.context.run.service.redactor.value(await readBody(request));
    const pictured = await withPreparedPictures(asked, api.check(asked));
    const target = await this.#targetFor(name, path, asked.model);
    const body = { ...pictured, model: target.id };
    const { endpoint } = target;
    const call = {
      endpoint: {
        ...endpoint,
        headers: api.headers(endpoint.headers, request.headers),
        remedies: { ...endpoint.remedies, missing: "To answer the agent with another model, add --model SPEC." },
      },
      meter: api.meter(body),
      redactor: this.context.run.service.redactor,
      signal: this.#closing.signal,
    };
    if (path === COUNTING) return await relay({ ...call, body }, respond);
    await relay({ ...call, ...await this.#reserve(api, body, api.check(body), target) }, respond);
  }

  async #targetFor(api: ApiName, path: string, asked: unknown): Promise<ModelTarget> {
    const { settings, clock } = this.context.run.service;
    const provider = this.#providers.get(api);
    if (!provider) throw new GatewayError(403, `agent.yaml does not ask for the API of ${api}.`);
    const id = asked ?? this.#defaultModel;
    if (typeof id !== "string" || !/^[!-~]{1,200}$/.test(id)) {
      throw new GatewayError(400, "The call must name a model.");
    }
    const spec = this.#chosenModel ?? `${provider}/${id}`;
    const named = this.#chosenModel !== undefined || id === this.#defaultModel;
    const target = await targetFor({ api, path, spec, named }, settings, clock);
    if (!this.context.run.isLocalOnly() || target.info.local) return target;
    throw new GatewayError(403, `${spec} would send content to ${target.info.provider}, but this run is local-only.`);
  }

  /** Reserves the most that the call can cost. The request is untrusted, so every byte is counted as a token. */
  async #reserve(
    api: ModelApi,
    body: JsonObject,
    images: string[],
    target: ModelTarget,
  ): Promise<Pick<RelayedCall, "body" | "maxBytes" | "payment">> {
    const { info } = target;
    const bytes = Buffer.byteLength(JSON.stringify(body)) - Buffer.byteLength(images.join(""));
    const input = HIDDEN_TOKENS + bytes + images.length * imageTokens(info);
    const output = api.maxTokens(body) ?? info.maxTokens;
    if (typeof output !== "number" || !Number.isSafeInteger(output) || output < 1) {
      throw new GatewayError(400, "The call's limit on output tokens must be a whole number above 0.");
    }
    const account = await accountFor(this.context.run, { stage: "execute", node: this.context.call.node }, info.local);
    const call = { clock: this.context.run.service.clock, signal: this.#closing.signal };
    const { reservation, maxTokens, settle } = await reserveCall(info, account, { input, output }, call);
    const payment = { settle, release: reservation.release };
    return { body: api.limit(body, maxTokens, target), maxBytes: replyLimitBytes(maxTokens), payment };
  }
}

async function readBody(request: Request): Promise<JsonObject> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request.body ?? []) {
    if ((size += chunk.length) > MAX_BODY_MB * 2 ** 20) {
      throw new GatewayError(413, `An agent's call to a model is larger than the limit of ${MAX_BODY_MB} MB.`);
    }
    chunks.push(chunk);
  }
  const body = parseJson(Buffer.concat(chunks).toString());
  if (isObject(body)) return body;
  throw new GatewayError(400, "An agent's call to a model must be a JSON object.");
}
