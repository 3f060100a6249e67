/** Checks the chunks of an OpenAI-compatible reply, and assembles them. The SDK's accumulator throws on many servers. */
import * as z from "zod";
import { isObject, type JsonObject, parseJson } from "../../base/json.ts";
import { type Completion, ModelError, type ModelRequest, type ReportedUsage, toolCall } from "../model.ts";
import { readAs } from "./failures.ts";
import type { Attachments } from "./openai_request.ts";
import { openAiUsage } from "./usage.ts";

const TextPart = z.object({ type: z.enum(["text", "output_text"]), text: z.string() });
/** Mistral sends a list of these in place of a text. */
const Part = z.union([
  TextPart,
  z.object({
    type: z.literal("thinking"),
    thinking: z.union([z.string(), z.array(z.object({ text: z.string().default("") }))]),
  }),
  z.object({ type: z.enum(["refusal", "reference"]) }),
]);
const Invocation = z.object({ name: z.string().nullish(), arguments: z.unknown().optional() });
const CallPiece = z.looseObject({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: Invocation.nullish(),
});
const Delta = z.object({
  content: z.union([z.string(), z.array(Part)]).nullish(),
  refusal: z.string().nullish(),
  reasoning: z.string().nullish().catch(null),
  reasoning_content: z.string().nullish(),
  reasoning_details: z.array(z.unknown()).nullish(),
  extra_content: z.unknown().optional(),
  tool_calls: z.array(CallPiece).nullish(),
  function_call: Invocation.nullish(),
});
const Chunk = z.object({
  choices: z.array(z.object({
    delta: Delta.nullish(),
    /** It takes the place of `delta` where a server does not stream. */
    message: Delta.nullish(),
    finish_reason: z.string().nullish(),
    usage: z.unknown().optional(),
  })).nullish(),
  usage: z.unknown().optional(),
});

const CUT_OFF = /^(length|model_length|max_tokens)$/i;
const BROKEN = /error|abort|insufficient_system_resource|malformed/i;
const MAX_CALLS = 1_000;

interface PartialCall {
  index?: number | null;
  id?: string | null;
  name: string;
  json: string;
  attached: JsonObject;
}

export class OpenAiReply {
  finishReason = "";
  #text = "";
  #drafts: PartialCall[] = [];
  #attachments: Attachments = {};
  #refused = false;
  #usage?: ReportedUsage;

  constructor(readonly spec: string, readonly onProgress: ModelRequest["onProgress"]) {}

  add(data: unknown): void {
    if (isObject(data) && data.error) {
      throw new Error(String(isObject(data.error) ? data.error.message ?? JSON.stringify(data.error) : data.error));
    }
    const chunk = readAs(Chunk, data, this.spec);
    const choice = chunk.choices?.[0];
    this.#usage = openAiUsage(chunk.usage ?? choice?.usage) ?? this.#usage;
    this.finishReason = choice?.finish_reason || this.finishReason;
    if (BROKEN.test(this.finishReason)) throw new Error(`it ended with ${this.finishReason}`);
    const delta = choice?.delta ?? choice?.message;
    if (delta) this.#addDelta(delta);
  }

  completion(): Completion {
    const [spec, usage] = [this.spec, this.#usage];
    const unusable = (problem: string): ModelError => new ModelError("unusable", `${spec} ${problem}`, { usage });
    if (this.#refused || this.finishReason === "content_filter") {
      throw unusable("refused the request. Reword the task, or choose another model.");
    }
    const cutOff = CUT_OFF.test(this.finishReason);
    const whole = (cutOff ? this.#drafts.slice(0, -1).filter(hasWholeArguments) : this.#drafts)
      .filter(({ name, json }) => name || json);
    if (whole.some(({ name }) => !name)) throw unusable("sent a tool call with no name. Check the server.");

    const blocks = { ...this.#attachments };
    const calls = whole.map(({ name, json, id, attached }, position) => {
      const repeated = whole.findIndex((draft) => draft.id === id) < position;
      const call = toolCall(name, json, repeated ? undefined : id ?? undefined);
      if (Object.keys(attached).length > 0) blocks.calls = { ...blocks.calls, [call.id]: attached };
      return call;
    });
    const raw = calls.length > 0 && Object.keys(blocks).length > 0 && { model: spec, blocks };
    return { reply: { text: this.#text, calls, ...(cutOff && { cutOff }), ...(raw && { raw }) }, usage };
  }

  #addDelta(delta: z.infer<typeof Delta>): void {
    const kept = this.#attachments;
    this.#refused ||= Boolean(delta.refusal);
    this.#show("thinking", delta.reasoning_content || delta.reasoning);
    if (delta.reasoning_content) kept.reasoning_content = (kept.reasoning_content ?? "") + delta.reasoning_content;
    for (const detail of delta.reasoning_details ?? []) (kept.reasoning_details ??= []).push(detail);
    if (delta.extra_content) kept.extra_content = delta.extra_content;
    if (Array.isArray(delta.content)) delta.content.forEach((part) => this.#addPart(part));
    else this.#show("text", delta.content);
    const pieces = delta.tool_calls ?? (delta.function_call ? [{ function: delta.function_call }] : []);
    for (const piece of pieces) this.#addPiece(piece);
  }

  #addPart(part: z.infer<typeof Part>): void {
    this.#refused ||= part.type === "refusal";
    if ("text" in part) this.#show("text", part.text);
    if (part.type !== "thinking") return;
    this.#show(
      "thinking",
      Array.isArray(part.thinking) ? part.thinking.map(({ text }) => text).join("") : part.thinking,
    );
  }

  #show(type: "text" | "thinking", text: string | null | undefined): void {
    if (!text) return;
    if (type === "text") this.#text += text;
    this.onProgress?.({ type, text });
  }

  #addPiece({ index, id, function: part, type: _, ...attached }: z.infer<typeof CallPiece>): void {
    let draft = this.#drafts.findLast((draft) =>
      (typeof index !== "number" || draft.index === index) && (!id || !draft.id || draft.id === id)
    );
    // With no ids at all, only a second name after whole arguments shows that another call has begun.
    if (!draft || (!id && part?.name && draft.name && hasWholeArguments(draft))) {
      draft = { index, name: "", json: "", attached: {} };
      if (this.#drafts.push(draft) > MAX_CALLS) {
        throw new ModelError("unusable", `The reply of ${this.spec} passes the limit of ${MAX_CALLS} tool calls.`);
      }
    }
    draft.id ||= id;
    draft.name ||= part?.name ?? "";
    const args = part?.arguments ?? "";
    draft.json += typeof args === "string" ? args : JSON.stringify(args);
    for (const [key, value] of Object.entries(attached)) if (value) draft.attached[key] = value;
  }
}

function hasWholeArguments({ json }: PartialCall): boolean {
  return isObject(parseJson(json));
}
