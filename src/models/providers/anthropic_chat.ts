import Anthropic from "@anthropic-ai/sdk";
import type { Reply, ToolCall } from "../../protocol/conversation.ts";
import type { Usage } from "../../protocol/cost.ts";
import { type Completion, ModelError, type ModelRequest } from "../model.ts";
import { toolCall } from "../tool_call.ts";
import { type RawTurn, toParams } from "./anthropic_request.ts";
import type { Target } from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import { anthropicUsage } from "./usage.ts";

interface Streamed {
  /** `json` is the text of a tool call's arguments. */
  parts: { block: Anthropic.ContentBlock; json: string }[];
  usage: Usage;
  stop?: Anthropic.RawMessageDeltaEvent["delta"];
}

export async function chat(target: Target, request: ModelRequest): Promise<Completion> {
  try {
    return await send(target, request, false);
  } catch (error) {
    // Thinking is signed together with all that came before it, and some of that has changed.
    if (!(error instanceof ModelError && error.message.includes("bound to a different conversation"))) throw error;
    return await send(target, request, true);
  }
}

async function send(target: Target, request: ModelRequest, fresh: boolean): Promise<Completion> {
  const params = toParams(target, request, fresh);
  const streamed = await exchange(target.endpoint, request.signal, async (fetch) => {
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
    return await readStream(await client.messages.create(params), request.onProgress);
  });
  checkStop(target.info.spec, streamed);
  return {
    reply: toReply(target.info.spec, streamed, fresh),
    usage: streamed.usage.output > 0 ? streamed.usage : undefined,
  };
}

async function readStream(
  events: AsyncIterable<Anthropic.RawMessageStreamEvent>,
  onProgress: ModelRequest["onProgress"],
): Promise<Streamed> {
  const streamed: Streamed = { parts: [], usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } };
  for await (const event of events) {
    if (event.type === "message_stop") return streamed;
    if (event.type === "message_start") streamed.usage = anthropicUsage(event.message.usage);
    if (event.type === "message_delta") {
      streamed.usage = anthropicUsage(event.usage, streamed.usage);
      streamed.stop = event.delta;
    }
    if (event.type === "content_block_start") streamed.parts[event.index] = { block: event.content_block, json: "" };
    if (event.type === "content_block_delta") {
      const part = streamed.parts[event.index];
      if (part) applyDelta(part, event.delta, onProgress);
    }
  }
  throw new Error("the stream ended early");
}

function applyDelta(
  part: Streamed["parts"][number],
  delta: Anthropic.RawContentBlockDelta,
  onProgress: ModelRequest["onProgress"],
): void {
  const { block } = part;
  if (delta.type === "input_json_delta") part.json += delta.partial_json;
  if (delta.type === "signature_delta" && block.type === "thinking") block.signature = delta.signature;
  if (delta.type === "thinking_delta" && block.type === "thinking") {
    block.thinking += delta.thinking;
    onProgress?.({ type: "thinking", text: delta.thinking });
  }
  if (delta.type === "text_delta" && block.type === "text") {
    block.text += delta.text;
    onProgress?.({ type: "text", text: delta.text });
  }
}

function checkStop(spec: string, { stop, usage }: Streamed): void {
  const reason = stop?.stop_reason;
  if (reason === "refusal") {
    const category = stop?.stop_details?.category ?? "no reason given";
    const message = `${spec} refused the request (${category}). Reword the task, or choose another model.`;
    throw new ModelError("unusable", message, { usage });
  }
  if (reason === "schema_enforcement_failed" || reason === "pause_turn") {
    throw new ModelError("transient", `${spec} did not finish its reply (${reason}). Try again.`, { usage });
  }
}

function toReply(spec: string, { parts, stop }: Streamed, fresh: boolean): Reply {
  const cutOff = stop?.stop_reason === "max_tokens" || stop?.stop_reason === "model_context_window_exceeded";
  const whole = cutOff && parts.at(-1)?.block.type !== "text" ? parts.slice(0, -1) : parts;
  const turn: RawTurn = { content: [], ...(fresh && { fresh }) };
  const calls: ToolCall[] = [];
  let text = "";
  for (const { block, json } of whole) {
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
