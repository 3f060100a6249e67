import type OpenAI from "openai";
import type { JsonObject } from "../../base/json.ts";
import type { Message } from "../../protocol/conversation.ts";
import type { ModelRequest } from "../model.ts";
import { withImagesFromUser } from "../pictures.ts";
import { closedSchema, inlineRefs, objectSchema } from "../schema.ts";
import { type ModelTarget, sampling } from "./endpoint.ts";

export interface OpenAiTarget extends ModelTarget {
  /** OpenAI itself, which names the output limit differently from the servers that imitate it. */
  official: boolean;
  toolChoice: boolean;
}

/** What a reply keeps in `raw.blocks`. DeepSeek, OpenRouter and Gemini want it back with the turn that called tools. */
export interface Attachments {
  reasoning_content?: string;
  reasoning_details?: unknown[];
  extra_content?: unknown;
  /** The server's own fields on each call, by the call's id. */
  calls?: Record<string, JsonObject>;
}

export type OpenAiParams = OpenAI.ChatCompletionCreateParamsStreaming;

/** On this route, these refuse tools unless their reasoning is turned off. */
const TOOLS_WITHOUT_REASONING = /^gpt-5\.6/;
/** Gemini refuses a call without a signature. This is the value that Google gives for a call that it did not write. */
const SIGNS_CALLS = /gemini-([3-9]|[a-z-]+-latest)/;
const UNSIGNED = { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } };

export function toParams(target: OpenAiTarget, request: ModelRequest): OpenAiParams {
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: "function" as const,
    function: { name, description, parameters: objectSchema(parameters) },
  }));
  const reasoning = tools.length > 0 && TOOLS_WITHOUT_REASONING.test(target.id) ? "off" : target.reasoning;
  return {
    model: target.id,
    stream: true,
    stream_options: { include_usage: true },
    [target.official ? "max_completion_tokens" : "max_tokens"]: request.maxTokens ?? target.info.maxTokens,
    // Hosted models vary by themselves, and some of them refuse a temperature.
    ...sampling(target.temperature, target.info.local ? request.sample : undefined),
    messages: [
      ...(request.system ? [{ role: "system" as const, content: request.system }] : []),
      ...withImagesFromUser(request.messages).map((message) => toMessage(message, target.info.spec)),
    ],
    ...(tools.length > 0 && { tools, tool_choice: target.toolChoice ? "auto" : undefined }),
    reasoning_effort: reasoning === "off" ? "none" : reasoning,
    response_format: request.schema && toFormat(request.schema),
  };
}

function toFormat(schema: JsonObject): OpenAI.ResponseFormatJSONSchema {
  const closed = closedSchema(schema);
  const strict = closed?.optionals === 0 && closed.schema.type === "object";
  return {
    type: "json_schema",
    json_schema: { name: "answer", strict, schema: strict ? closed.schema : inlineRefs(schema) },
  };
}

function toMessage(message: Message, spec: string): OpenAI.ChatCompletionMessageParam {
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  if (message.role === "user" && message.images?.length) {
    // "high" bounds the tokens of an image, which its own size would not.
    const images = message.images.map(({ mime, base64 }) => (
      { type: "image_url", image_url: { url: `data:${mime};base64,${base64}`, detail: "high" } } as const
    ));
    return { role: "user", content: [...images, { type: "text", text: message.text }] };
  }
  if (message.role === "user") return { role: "user", content: message.text };
  // Several servers reject a turn that has neither text nor calls.
  if (message.calls.length === 0) return { role: "assistant", content: message.text || "(empty)" };
  const { calls: attached, ...rest } = (message.raw?.model === spec ? message.raw.blocks : {}) as Attachments;
  return {
    role: "assistant",
    content: message.text,
    tool_calls: message.calls.map(({ id, name, args }, index) => ({
      ...(attached?.[id] ?? (index === 0 && SIGNS_CALLS.test(spec) && UNSIGNED)),
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    })),
    ...rest,
  };
}
