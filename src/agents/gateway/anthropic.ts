import type { JsonObject } from "../../base/json.ts";
import { anthropicUsage } from "../../models/providers/usage.ts";
import type { Usage } from "../../protocol/cost.ts";
import { checkFields, type ModelApi, objectsIn, refuse } from "./api.ts";

const FIELDS = `model messages max_tokens system stream tools tool_choice thinking output_config cache_control metadata
  stop_sequences temperature top_p top_k`.split(/\s+/);
/** The agent itself runs these. Any other tool runs on the server, where it reaches the web and costs more. */
const CLIENT_TOOLS = /^(custom$|bash_|text_editor_|memory_)/;
const BLOCKS = /^(text|image|document|search_result|tool_use|tool_result|thinking|redacted_thinking)$/;

const LEAST_THINKING_TOKENS = 1024;

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  402: "billing_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  502: "api_error",
};

export const anthropicApi: ModelApi = {
  check(body) {
    checkFields(body, FIELDS);
    for (const { type } of objectsIn(body.tools)) {
      if (!CLIENT_TOOLS.test(String(type ?? "custom"))) refuse("a tool of the type", type);
    }
    return [body.system, ...objectsIn(body.messages).map(({ content }) => content)].flatMap(imagesIn);
  },

  maxTokens: (body) => body.max_tokens,

  limit(body, max_tokens) {
    // Our prices are those of the cache that lasts five minutes.
    const shortLived = (key: string, value: unknown): unknown =>
      key === "cache_control" && value ? { type: "ephemeral" } : value;
    // Thinking must fit under the output limit, so it shrinks with it.
    const [thinking] = objectsIn(body.thinking);
    const share = max_tokens / Number(body.max_tokens);
    const shrunk = typeof thinking?.budget_tokens === "number" && share < 1 &&
      { ...thinking, budget_tokens: Math.max(LEAST_THINKING_TOKENS, Math.floor(thinking.budget_tokens * share)) };
    return JSON.parse(JSON.stringify({ ...body, max_tokens, thinking: shrunk || body.thinking }, shortLived));
  },

  /** An older SDK needs the API version that it was written for, and the key in the header that this version uses. */
  headers(ours, fromAgent) {
    const headers = new Headers(ours);
    headers.set("anthropic-version", fromAgent.get("anthropic-version") ?? ours["anthropic-version"]!);
    if (ours.authorization && fromAgent.has("x-api-key")) {
      headers.set("x-api-key", ours.authorization.replace(/^Bearer /, ""));
      headers.delete("authorization");
    }
    return Object.fromEntries(headers);
  },

  meter() {
    let sum: Usage | undefined;
    return {
      take(event) {
        const counts = objectsIn(event.message)[0]?.usage ?? event.usage;
        if (counts) sum = anthropicUsage(counts, sum);
        if (event.usage && (event.type === "message" || event.type === "message_delta")) this.usage = sum;
        return true;
      },
    };
  },

  errorBody: (status, message) => ({
    type: "error",
    error: { type: ERROR_TYPES[status] ?? "invalid_request_error", message },
  }),
};

/**
 * Only inline images and text are allowed. A URL makes the server fetch it, a file id reads the user's uploads, and the
 * size of a PDF does not tell how many tokens it costs.
 */
function imagesIn(content: unknown): string[] {
  return objectsIn(content).flatMap((block: JsonObject) => {
    if (!BLOCKS.test(String(block.type))) refuse("a block of the type", block.type);
    const [source] = objectsIn(block.source);
    if (block.type === "image" && source?.type === "base64") return [String(source.data)];
    if (source && source.type !== "text") {
      refuse(`${block.type === "image" ? "an image" : "a document"} from`, source.type);
    }
    return imagesIn(block.content);
  });
}
