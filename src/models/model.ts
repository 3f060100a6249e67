import { isObject, parseJson } from "../base/json.ts";
import type { Price } from "../config/settings.ts";
import type { Message, Reply, ToolCall, ToolSpec } from "../protocol/conversation.ts";
import type { Usage } from "../protocol/cost.ts";

export interface ModelInfo {
  /** Such as `ollama/qwen3.5:4b`. */
  spec: string;
  /** Who sees the content, in words for the plan card: "Ollama on this machine", "Anthropic", a host name. */
  provider: string;
  /** The content stays with the user, and calls are free. */
  local: boolean;
  /** Its server can give it tools. */
  tools: boolean;
  /** It takes pictures, in a user's message or a tool's. */
  sees: boolean;
  /** It reasons by itself before it answers, so it needs no tool or field to think in. */
  thinks: boolean;
  /** Too small to drive a loop of tools. */
  tiny: boolean;
  /** It does best with a short prompt. */
  small: boolean;
  contextWindow: number;
  /** The output limit of a call that sets none. */
  maxTokens: number;
  price: Price;
  /** The price is a high guess. */
  priceEstimated: boolean;
  /** A prompt of more than `aboveTokens` multiplies the whole call's rates by these factors. */
  surcharge?: { aboveTokens: number; input: number; output: number };
}

/** What a price list says about a model. */
export type Listing = Pick<ModelInfo, "price" | "surcharge"> & { contextWindow?: number };

/** `usd` is what the provider says that it charged. */
export type ReportedUsage = Usage & { usd?: number };

export type ModelProgress =
  | { type: "text" | "thinking"; text: string }
  | { type: "loading" }
  | { type: "notice"; message: string }
  | { type: "retry"; reason: string; delayMs: number };

export interface ModelRequest {
  system: string;
  messages: Message[];
  tools: ToolSpec[];
  /** A JSON Schema that the reply's text should follow. Never set together with tools; the caller still validates. */
  schema?: Record<string, unknown>;
  maxTokens?: number;
  /** Asks for a reply that may differ from the last one, for a vote. The same number asks for the same reply. */
  sample?: number;
  /** Turns off Ollama's penalty on repeated words, which spoils a tiny model's code and sums. */
  mayRepeat?: boolean;
  /** A quick question, such as a classification. Ollama answers it without thinking first. */
  short?: boolean;
  signal: AbortSignal;
  onProgress?: (progress: ModelProgress) => void;
}

export interface Completion {
  reply: Reply;
  /** Absent when the server reported none. */
  usage?: ReportedUsage;
}

/** Providers implement this, and every wrapper takes one and returns one. */
export interface Model {
  info: ModelInfo;
  /** Throws `ModelError`, or the signal's reason once it aborts. A metered model also throws `BudgetError`. */
  complete(request: ModelRequest): Promise<Completion>;
}

export type ModelFailure =
  /** A wrong key, an unknown model, no credit: the user must change something. */
  | "settings"
  /** Nothing answers at the address. */
  | "unreachable"
  /** A rate limit, an overload, a time-out or a broken stream: another try may work. */
  | "transient"
  /** The prompt does not fit the window. */
  | "overflow"
  /** The model said nothing. */
  | "empty"
  /** The model refused, the server rejected the request, or its reply cannot be read. */
  | "unusable";

export interface ModelErrorOptions extends ErrorOptions {
  /** The provider never took the request, so it bills nothing. */
  rejected?: boolean;
  /** What the failed call used, when the provider said. */
  usage?: ReportedUsage;
  /** How long the provider asked us to wait. */
  retryAfterMs?: number;
  /** The size of the window, if the server named it when the prompt did not fit. */
  contextWindow?: number;
}

/** The message names the model and the remedy. */
export class ModelError extends Error {
  override name = "ModelError";

  constructor(readonly failure: ModelFailure, message: string, readonly options: ModelErrorOptions = {}) {
    super(message, options);
  }
}

/** Builds a call from what a model sent: arguments as an object or as JSON text, and perhaps no id. */
export function toolCall(name: string, written: unknown, givenId?: string): ToolCall {
  const id = givenId || `call_${crypto.randomUUID().slice(0, 8)}`;
  const args = typeof written === "string" ? parseJson(written.trim() || "{}") : written ?? {};
  if (isObject(args)) return { id, name, args };
  const shown = (typeof written === "string" ? written : JSON.stringify(written)).slice(0, 200);
  return { id, name, args: {}, invalid: `The arguments are not a JSON object: ${shown}` };
}
