import type Anthropic from "@anthropic-ai/sdk";
import type { JsonObject } from "../../base/json.ts";
import type { Image, Message, Reply } from "../../protocol/conversation.ts";
import type { ModelRequest } from "../model.ts";
import { imagesOf } from "../pictures.ts";
import { askForSchema, closedSchema, objectSchema } from "../schema.ts";
import type { ModelTarget } from "./endpoint.ts";

/** What a reply keeps in `raw.blocks`. */
export interface RawTurn {
  content: Anthropic.ContentBlockParam[];
  /** The turn was written without the thinking before it, so that thinking must stay out from here on. */
  fresh?: boolean;
}

/** Claude's limits on a schema that it enforces. */
const MAX_OPTIONALS = 24;
const MAX_UNIONS = 16;
/** The models that take an effort, and decide by it how much to think. */
export const ADAPTIVE = /claude-[a-z]+-([5-9]|4-[6-9])\b/;

/** With `fresh`, no earlier thinking is sent. Temperature never is: the API rejects it. */
export function toParams(
  { id, info, reasoning }: ModelTarget,
  request: ModelRequest,
  fresh: boolean,
): Anthropic.MessageCreateParamsStreaming {
  const format = request.schema && enforceable(request.schema);
  const system = request.schema && !format ? askForSchema(request.system, request.schema) : request.system;
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: { ...objectSchema(parameters), type: "object" as const },
  }));
  // Writing to the cache costs a quarter more, which only a call that will be followed by others earns back.
  // One mark follows the conversation as it grows; the one on the system prompt serves the other nodes of a run.
  const goesOn = tools.length > 0 || request.messages.some(({ role }) => role === "tool");
  const cache_control = goesOn ? { type: "ephemeral" as const } : undefined;
  const isAdaptive = ADAPTIVE.test(id);
  const effort = !isAdaptive ? undefined : reasoning === "off" ? "low" : reasoning;
  return {
    model: id,
    stream: true,
    max_tokens: request.maxTokens ?? info.maxTokens,
    cache_control,
    system: system.trim() ? [{ type: "text", text: system.toWellFormed(), cache_control }] : undefined,
    tools: tools.length > 0 ? tools : undefined,
    messages: toMessages(request.messages, info.spec, fresh),
    output_config: (format || effort) && { format: format && { type: "json_schema", schema: format }, effort },
    thinking: isAdaptive && info.thinks ? { type: "adaptive", display: "summarized" } : undefined,
  };
}

function enforceable(schema: JsonObject): JsonObject | undefined {
  const closed = closedSchema(schema);
  return closed && closed.optionals <= MAX_OPTIONALS && closed.unions <= MAX_UNIONS ? closed.schema : undefined;
}

function toMessages(messages: Message[], spec: string, fresh: boolean): Anthropic.MessageParam[] {
  const rawTurns = messages.map((message) => message.role === "assistant" ? rawTurnOf(message, spec) : undefined);
  const firstKept = fresh ? messages.length : rawTurns.findLastIndex((turn) => turn?.fresh);
  const turns: { role: "user" | "assistant"; content: Anthropic.ContentBlockParam[] }[] = [];
  for (const [index, message] of messages.entries()) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = (index >= firstKept ? rawTurns[index]?.content : undefined) ?? toBlocks(message);
    // The results of parallel calls must share one turn.
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else turns.push({ role, content: [...content] });
  }
  return turns;
}

/** The turn as this model wrote it, unless its calls have changed since and would no longer match their results. */
function rawTurnOf({ raw, calls }: Reply, spec: string): RawTurn | undefined {
  if (raw?.model !== spec) return undefined;
  const turn = raw.blocks as RawTurn;
  const ids = turn.content.flatMap((block) => block.type === "tool_use" ? [block.id] : []);
  return ids.join() === calls.map(({ id }) => id).join() ? turn : undefined;
}

function toBlocks(message: Message): Anthropic.ContentBlockParam[] {
  // Claude rejects a blank text, and one in which trimming has split an emoji.
  const text = message.text.trim() ? message.text.toWellFormed() : "(empty)";
  const images = imagesOf(message).map(toImageBlock);
  if (message.role === "tool") {
    const content = images.length > 0 ? [{ type: "text" as const, text }, ...images] : text;
    return [{ type: "tool_result", tool_use_id: safeId(message.callId), content, is_error: message.failed }];
  }
  if (message.role === "user") return [...images, { type: "text", text }];
  if (message.calls.length === 0) return [{ type: "text", text }];
  const calls = message.calls.map(({ id, name, args }) => ({
    type: "tool_use" as const,
    id: safeId(id),
    name,
    input: args,
  }));
  return message.text.trim() ? [{ type: "text", text }, ...calls] : calls;
}

function toImageBlock({ mime, base64: data }: Image): Anthropic.ImageBlockParam {
  const media_type = mime as Anthropic.Base64ImageSource["media_type"];
  return { type: "image", source: { type: "base64", media_type, data } };
}

/** Other providers' ids can have characters that Claude rejects. */
function safeId(id: string): string {
  return id.replace(/[^\w-]/g, "_");
}
