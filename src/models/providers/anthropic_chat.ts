import Anthropic from "@anthropic-ai/sdk";
import * as z from "zod";
import type { Reply, ToolCall } from "../../protocol/conversation.ts";
import { type Completion, ModelError, type ModelRequest, type ReportedUsage, toolCall } from "../model.ts";
import { type RawTurn, toParams } from "./anthropic_request.ts";
import { replyLimitBytes } from "./bounded.ts";
import type { ModelTarget } from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import { readAs } from "./failures.ts";
import { anthropicUsage } from "./usage.ts";

/** The SDK checks nothing. New kinds of event, block and delta may appear at any time, and are passed over. */
const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string().default("") }),
  z.object({ type: z.literal("thinking"), thinking: z.string().default(""), signature: z.string().default("") }),
  z.object({ type: z.literal("redacted_thinking"), data: z.string() }),
  z.looseObject({ type: z.literal("tool_use"), id: z.string().optional(), name: z.string().min(1) }),
]);
const Delta = z.object({
  text: z.string().optional(),
  thinking: z.string().optional(),
  signature: z.string().optional(),
  partial_json: z.string().optional(),
});
const Stop = z.object({
  stop_reason: z.string().nullish(),
  stop_details: z.object({ category: z.string().nullish() }).nullish(),
});
const BLOCK_TYPES: string[] = Block.options.map(({ shape }) => shape.type.value);

/** `json` is the text of a tool call's arguments. */
interface StreamedBlock {
  block?: z.infer<typeof Block>;
  json: string;
}

interface AnthropicReply {
  parts: Map<number, StreamedBlock>;
  usage: ReportedUsage;
  stop?: z.infer<typeof Stop>;
}

export async function chat(target: ModelTarget, request: ModelRequest): Promise<Completion> {
  try {
    return await send(target, request, false);
  } catch (error) {
    // Thinking is signed together with all that came before it, and some of that has changed.
    if (!(error instanceof ModelError && error.message.includes("bound to a different conversation"))) throw error;
    return await send(target, request, true);
  }
}

async function send(target: ModelTarget, request: ModelRequest, fresh: boolean): Promise<Completion> {
  const params = toParams(target, request, fresh);
  const maxBytes = replyLimitBytes(params.max_tokens);
  const streamed = await exchange({ ...target.endpoint, maxBytes }, request.signal, async (fetch) => {
    // Each option here would otherwise come from the environment or a profile. The real key is added by `fetch`.
    const client = new Anthropic({
      apiKey: "unused",
      baseURL: target.endpoint.url.href,
      fetch,
      maxRetries: 0,
      streamIdleTimeout: null,
      logLevel: "off",
      openTelemetry: false,
      webhookKey: null,
    });
    return await readStream(await client.messages.create(params), target.info.spec, request.onProgress);
  });
  checkStop(target.info.spec, streamed);
  return {
    reply: toReply(target.info.spec, streamed, fresh),
    usage: streamed.usage.output > 0 ? streamed.usage : undefined,
  };
}

async function readStream(
  events: AsyncIterable<Anthropic.RawMessageStreamEvent>,
  spec: string,
  onProgress: ModelRequest["onProgress"],
): Promise<AnthropicReply> {
  const streamed: AnthropicReply = { parts: new Map(), usage: anthropicUsage(undefined) };
  for await (const event of events) {
    if (event.type === "message_stop") return streamed;
    if (event.type === "message_start") streamed.usage = anthropicUsage(event.message.usage);
    if (event.type === "message_delta") {
      streamed.usage = anthropicUsage(event.usage, streamed.usage);
      streamed.stop = readAs(Stop, event.delta, spec);
    }
    if (event.type === "content_block_start") {
      if (streamed.parts.has(event.index)) throw new Error("a block began twice");
      const isKnown = BLOCK_TYPES.includes(event.content_block.type);
      streamed.parts.set(event.index, {
        block: isKnown ? readAs(Block, event.content_block, spec) : undefined,
        json: "",
      });
    }
    if (event.type === "content_block_delta") {
      const part = streamed.parts.get(event.index);
      if (!part) throw new Error("a block lacks its beginning");
      applyDelta(part, readAs(Delta, event.delta, spec), onProgress);
    }
  }
  throw new Error("the stream ended early");
}

function applyDelta(part: StreamedBlock, delta: z.infer<typeof Delta>, onProgress: ModelRequest["onProgress"]): void {
  const { block } = part;
  part.json += delta.partial_json ?? "";
  if (block?.type === "thinking" && delta.signature) block.signature = delta.signature;
  if (block?.type === "thinking" && delta.thinking) {
    block.thinking += delta.thinking;
    onProgress?.({ type: "thinking", text: delta.thinking });
  }
  if (block?.type === "text" && delta.text) {
    block.text += delta.text;
    onProgress?.({ type: "text", text: delta.text });
  }
}

function checkStop(spec: string, { stop, usage }: AnthropicReply): void {
  const reason = stop?.stop_reason;
  if (reason === "refusal") {
    const category = stop?.stop_details?.category ?? "no reason given";
    const remedy = category === "reasoning_extraction"
      ? "Ask for findings, not for its inner reasoning"
      : "Reword the task";
    const message = `${spec} refused the request (${category}). ${remedy}, or choose another model.`;
    throw new ModelError("unusable", message, { usage });
  }
  if (reason === "model_context_window_exceeded") {
    throw new ModelError("overflow", `The prompt is too long for ${spec}: its reply filled the window.`, { usage });
  }
  if (reason === "schema_enforcement_failed" || reason === "pause_turn") {
    throw new ModelError("transient", `${spec} did not finish its reply (${reason}). Try again.`, { usage });
  }
}

function toReply(spec: string, { parts, stop }: AnthropicReply, fresh: boolean): Reply {
  const cutOff = stop?.stop_reason === "max_tokens";
  const all = [...parts.values()];
  const whole = cutOff && all.at(-1)?.block?.type !== "text" ? all.slice(0, -1) : all;
  const turn: RawTurn = { content: [], ...(fresh && { fresh }) };
  const calls: ToolCall[] = [];
  let text = "";
  for (const { block, json } of whole) {
    if (!block) continue;
    if (block.type === "thinking" || block.type === "redacted_thinking") turn.content.push(block);
    if (block.type === "text") {
      text += block.text;
      if (block.text.trim()) turn.content.push({ type: "text", text: block.text });
    }
    if (block.type === "tool_use") {
      const call = toolCall(block.name, json || block.input, block.id);
      calls.push(call);
      turn.content.push({ type: "tool_use", id: call.id, name: call.name, input: call.args });
    }
  }
  const thought = turn.content.some(({ type }) => type.endsWith("thinking"));
  // Claude rejects a turn of nothing but thinking.
  const keep = (thought || fresh) && (text.trim() !== "" || calls.length > 0);
  return { text, calls, ...(cutOff && { cutOff }), ...(keep && { raw: { model: spec, blocks: turn } }) };
}
