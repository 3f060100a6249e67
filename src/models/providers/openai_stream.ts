/** Assembles a reply from its chunks. The SDK's own accumulator throws on what many compatible servers send. */
import type { Usage } from "../../protocol/cost.ts";
import { isObject, parseJson } from "../json.ts";
import { type Completion, ModelError, type ModelRequest } from "../model.ts";
import { toolCall } from "../tool_call.ts";
import type { Reasoning } from "./openai_request.ts";
import { type OpenAiCounts, openAiUsage } from "./usage.ts";

interface CallPiece {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: unknown };
}

interface Delta extends Reasoning {
  content?: string | null;
  refusal?: string | null;
  reasoning?: string;
  tool_calls?: CallPiece[];
}

/** Anything may be missing. `message` takes the place of `delta` where a server does not stream. */
export interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null; usage?: OpenAiCounts }[];
  usage?: OpenAiCounts | null;
  error?: { message?: string };
}

interface Draft {
  index?: number;
  id?: string;
  name: string;
  json: string;
}

export interface Streamed {
  text: string;
  drafts: Draft[];
  reasoning: Reasoning;
  refused: boolean;
  finishReason?: string;
  usage?: Usage;
}

export async function readStream(
  chunks: AsyncIterable<Chunk> | Chunk[],
  onProgress: ModelRequest["onProgress"],
): Promise<Streamed> {
  const streamed: Streamed = { text: "", drafts: [], reasoning: {}, refused: false };
  const { reasoning } = streamed;
  for await (const chunk of chunks) {
    if (chunk.error) throw new Error(chunk.error.message ?? JSON.stringify(chunk.error));
    const choice = chunk.choices?.[0];
    streamed.usage = openAiUsage(chunk.usage ?? choice?.usage) ?? streamed.usage;
    streamed.finishReason = choice?.finish_reason || streamed.finishReason;
    const delta = choice?.delta ?? choice?.message ?? {};
    const thinking = delta.reasoning_content || delta.reasoning;
    if (thinking) onProgress?.({ type: "thinking", text: thinking });
    if (delta.reasoning_content) reasoning.reasoning_content = (reasoning.reasoning_content ?? "") + thinking;
    if (delta.reasoning_details?.length) (reasoning.reasoning_details ??= []).push(...delta.reasoning_details);
    if (delta.refusal) streamed.refused = true;
    if (delta.content) {
      streamed.text += delta.content;
      onProgress?.({ type: "text", text: delta.content });
    }
    for (const piece of delta.tool_calls ?? []) addPiece(streamed.drafts, piece);
  }
  return streamed;
}

export function toCompletion(spec: string, streamed: Streamed): Completion {
  const { text, drafts, reasoning, finishReason, usage } = streamed;
  if (streamed.refused || finishReason === "content_filter") {
    throw new ModelError("unusable", `${spec} refused the request. Reword the task, or choose another model.`, {
      usage,
    });
  }
  const cutOff = finishReason === "length";
  const whole = (cutOff ? drafts.slice(0, -1).filter(hasWholeArguments) : drafts).filter(({ name }) => name);
  const calls = whole.map(({ name, json, id }, position) => {
    const repeated = whole.findIndex((draft) => draft.id === id) < position;
    return toolCall(name, json, repeated ? undefined : id);
  });
  const raw = calls.length > 0 && Object.keys(reasoning).length > 0 && { model: spec, blocks: reasoning };
  return { reply: { text, calls, ...(cutOff && { cutOff }), ...(raw && { raw }) }, usage };
}

function addPiece(drafts: Draft[], { index, id, function: part }: CallPiece): void {
  const sameIndex = drafts.filter((draft) => index === undefined || draft.index === index);
  let draft = sameIndex.findLast((draft) => !id || !draft.id || draft.id === id);
  // With no ids at all, only a second name after whole arguments shows that another call has begun.
  if (!draft || (!id && part?.name && draft.name && hasWholeArguments(draft))) {
    draft = { index, name: "", json: "" };
    drafts.push(draft);
  }
  draft.id ||= id;
  draft.name ||= part?.name ?? "";
  const args = part?.arguments ?? "";
  draft.json += typeof args === "string" ? args : JSON.stringify(args);
}

function hasWholeArguments({ json }: Draft): boolean {
  return isObject(parseJson(json));
}
