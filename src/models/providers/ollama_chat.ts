/** The ollama client is not used for a chat: it skips a line that it cannot read, and so would lose part of a reply. */
import type { ChatRequest, Message as OllamaMessage, Tool } from "ollama/browser";
import * as z from "zod";
import type { Message, Reply } from "../../protocol/conversation.ts";
import { type Completion, type ModelRequest, toolCall } from "../model.ts";
import { apiUrl } from "../ollama_host.ts";
import { withImagesFromUser } from "../pictures.ts";
import { askForSchema, basicSchema, grammarSchema, objectSchema } from "../schema.ts";
import { replyLimitBytes } from "./bounded.ts";
import { type ModelTarget, sampling } from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import { readAs } from "./failures.ts";
import { TokenCount } from "./usage.ts";

interface OllamaTarget extends ModelTarget {
  canThink: boolean;
  /** Cloud models and the MLX runner have no structured output, and do not say so. */
  ignoresFormat: boolean;
}

/** The client's types lag behind the server. */
type Params = ChatRequest & { stream: true; truncate: false; shift: false };
type ParamsMessage = OllamaMessage & { tool_call_id?: string };

const Call = z.object({
  id: z.string().optional(),
  function: z.object({ name: z.string().min(1), arguments: z.unknown().optional() }),
});
const Line = z.object({
  error: z.string().optional(),
  message: z.object({
    content: z.string().nullish(),
    thinking: z.string().nullish(),
    tool_calls: z.array(Call).nullish(),
  }).nullish(),
  done: z.boolean().optional(),
  done_reason: z.string().nullish(),
  prompt_eval_count: TokenCount,
  eval_count: TokenCount,
});

export function chat(target: OllamaTarget, request: ModelRequest): Promise<Completion> {
  const { endpoint, info } = target;
  const body = JSON.stringify(toParams(target, request));
  const maxBytes = replyLimitBytes(request.maxTokens ?? info.maxTokens);
  return exchange({ ...endpoint, maxBytes }, request.signal, async (fetch) => {
    const reply: Reply = { text: "", calls: [] };
    let thinking = "";
    for await (const line of linesOf(await fetch(apiUrl(endpoint, "chat"), { method: "POST", body }))) {
      const { message, error, ...end } = readAs(Line, JSON.parse(line), info.spec);
      if (error) throw new Error(error);
      if (message?.thinking) {
        thinking += message.thinking;
        request.onProgress?.({ type: "thinking", text: message.thinking });
      }
      if (message?.content) {
        reply.text += message.content;
        request.onProgress?.({ type: "text", text: message.content });
      }
      for (const call of message?.tool_calls ?? []) {
        reply.calls.push(toolCall(call.function.name, call.function.arguments, call.id));
      }
      if (!end.done) continue;
      if (end.done_reason === "length") reply.cutOff = true;
      if (thinking) reply.raw = { model: info.spec, blocks: thinking };
      const { prompt_eval_count: input, eval_count: output = 0 } = end;
      return { reply, usage: input ? { input, output, cacheRead: 0, cacheWrite: 0 } : undefined };
    }
    throw new Error("the stream ended early");
  });
}

async function* linesOf({ body }: Response): AsyncGenerator<string> {
  let unfinished = "";
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop()!;
    yield* lines.filter((line) => line.trim());
  }
  if (unfinished.trim()) yield unfinished;
}

/** Unless it is told not to, a model thinks first. That counts against the output limit, and can use all of it. */
function thinkLevel({ id, info, reasoning, canThink }: OllamaTarget, request: ModelRequest): Params["think"] {
  if (!canThink) return undefined;
  const isShort = request.short || (request.maxTokens ?? Infinity) < info.maxTokens;
  if (!isShort && reasoning !== "off") return reasoning;
  // This family ignores `false`.
  return id.includes("gpt-oss") ? "low" : false;
}

function toParams(target: OllamaTarget, request: ModelRequest): Params {
  const { id, info, temperature, ignoresFormat } = target;
  const system = request.schema && ignoresFormat ? askForSchema(request.system, request.schema) : request.system;
  const tools = request.tools.map(({ name, description, parameters }): Tool => ({
    type: "function",
    function: { name, description, parameters: basicSchema(objectSchema(parameters)) },
  }));
  return {
    model: id,
    stream: true,
    // Otherwise a prompt that is too long silently loses its beginning.
    truncate: false,
    shift: false,
    think: thinkLevel(target, request),
    // The window never varies between calls, since a change reloads the model.
    options: {
      num_ctx: info.contextWindow,
      num_predict: request.maxTokens ?? info.maxTokens,
      ...sampling(temperature, request.sample),
      repeat_penalty: request.mayRepeat ? 1 : undefined,
    },
    messages: [
      ...(system ? [{ role: "system", content: system }] : []),
      ...withImagesFromUser(request.messages).map((message) => toMessage(message, info.spec)),
    ],
    tools: tools.length > 0 ? tools : undefined,
    format: request.schema && !ignoresFormat ? grammarSchema(request.schema) : undefined,
  };
}

function toMessage(message: Message, spec: string): ParamsMessage {
  const { role, text: content } = message;
  if (role === "user") return { role, content, images: message.images?.map(({ base64 }) => base64) };
  if (role === "tool") return { role, content, tool_name: message.name, tool_call_id: message.callId };
  return {
    role,
    content,
    thinking: message.raw?.model === spec ? String(message.raw.blocks) : undefined,
    tool_calls: message.calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } })),
  };
}
