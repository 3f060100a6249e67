import type OpenAI from "openai";
import type { Message } from "../../protocol/conversation.ts";
import type { JsonObject } from "../json.ts";
import type { ModelRequest } from "../model.ts";
import { closedSchema, inlineRefs, objectSchema } from "../schema.ts";
import { sampling, type Target } from "./endpoint.ts";

export interface OpenAiTarget extends Target {
  /** OpenAI itself, which names the output limit differently from the servers that imitate it. */
  official: boolean;
  toolChoice: boolean;
}

/** What a reply keeps in `raw.blocks`: DeepSeek and OpenRouter want these back with the turn that called tools. */
export interface Reasoning {
  reasoning_content?: string;
  reasoning_details?: unknown[];
}

export function toParams(target: OpenAiTarget, request: ModelRequest): OpenAI.ChatCompletionCreateParamsStreaming {
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: "function" as const,
    function: { name, description, parameters: objectSchema(parameters) },
  }));
  return {
    model: target.id,
    stream: true,
    stream_options: { include_usage: true },
    [target.official ? "max_completion_tokens" : "max_tokens"]: request.maxTokens ?? target.info.maxTokens,
    // Hosted models vary by themselves, and some of them refuse a temperature.
    ...sampling(target.temperature, target.info.local ? request.sample : undefined),
    messages: [
      ...(request.system ? [{ role: "system" as const, content: request.system }] : []),
      ...request.messages.map((message) => toMessage(message, target.info.spec)),
    ],
    ...(tools.length > 0 && { tools, tool_choice: target.toolChoice ? "auto" : undefined }),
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
  if (message.role === "user" || message.calls.length === 0) return { role: message.role, content: message.text };
  return {
    role: "assistant",
    content: message.text,
    tool_calls: message.calls.map(({ id, name, args }) => ({
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    })),
    ...(message.raw?.model === spec && message.raw.blocks as Reasoning),
  };
}
