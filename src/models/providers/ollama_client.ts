// The main entry would read files from the disk when a message names them.
import { type ChatRequest, type Message as OllamaMessage, Ollama, type Tool } from "ollama/browser";
import type { Message, Reply } from "../../protocol/conversation.ts";
import { messageOf } from "../../protocol/errors.ts";
import { type Completion, ModelError, type ModelRequest } from "../model.ts";
import { askForSchema, basicSchema, grammarSchema, objectSchema } from "../schema.ts";
import { toolCall } from "../tool_call.ts";
import { type Endpoint, sampling, type Target } from "./endpoint.ts";
import { exchange } from "./exchange.ts";
import type { PullProgress } from "../ollama_host.ts";

interface OllamaTarget extends Target {
  /** The server hands the model's requests on to the cloud. */
  forwarded: boolean;
}

/** The client's types lag behind the server, but it passes on the fields that they lack. */
type Params = ChatRequest & { stream: true; truncate: false; shift: false };
type ParamsMessage = OllamaMessage & { tool_call_id?: string };

export function chat(target: OllamaTarget, request: ModelRequest): Promise<Completion> {
  const params = toParams(target, request);
  return exchange(target.endpoint, request.signal, async (fetch) => {
    const reply: Reply = { text: "", calls: [] };
    let thinking = "";
    for await (const chunk of await new Ollama({ host: target.endpoint.url.href, fetch }).chat(params)) {
      const { message } = chunk;
      if (message?.thinking) {
        thinking += message.thinking;
        request.onProgress?.({ type: "thinking", text: message.thinking });
      }
      if (message?.content) {
        reply.text += message.content;
        request.onProgress?.({ type: "text", text: message.content });
      }
      for (const call of message?.tool_calls ?? []) {
        reply.calls.push(toolCall(call.function.name, call.function.arguments, (call as { id?: string }).id));
      }
      if (!chunk.done) continue;
      if (chunk.done_reason === "length") reply.cutOff = true;
      if (thinking) reply.raw = { model: target.info.spec, blocks: thinking };
      const usage = { input: chunk.prompt_eval_count, output: chunk.eval_count ?? 0, cacheRead: 0, cacheWrite: 0 };
      return { reply, usage: usage.input ? usage : undefined };
    }
    throw new Error("the stream ended early");
  });
}

export function pull(
  endpoint: Endpoint,
  model: string,
  onProgress: (progress: PullProgress) => void,
  signal: AbortSignal,
): Promise<void> {
  return exchange(endpoint, signal, async (fetch) => {
    const steps = await new Ollama({ host: endpoint.url.href, fetch }).pull({ model, stream: true });
    try {
      for await (const { status, completed, total } of steps) onProgress({ status, completed, total });
    } catch (error) {
      const remedy = "Check the name and the network; another try carries on where this one stopped.";
      throw new ModelError("settings", `Ollama could not pull ${model} (${messageOf(error)}). ${remedy}`);
    }
  });
}

function toParams({ id, info, temperature, forwarded }: OllamaTarget, request: ModelRequest): Params {
  // Cloud models have no structured output.
  const system = request.schema && forwarded ? askForSchema(request.system, request.schema) : request.system;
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
    // The window never varies between calls, since a change reloads the model.
    options: {
      num_ctx: info.contextWindow,
      num_predict: request.maxTokens ?? info.maxTokens,
      ...sampling(temperature, request.sample),
      repeat_penalty: request.mayRepeat ? 1 : undefined,
    },
    messages: [
      ...(system ? [{ role: "system", content: system }] : []),
      ...request.messages.map((message) => toMessage(message, info.spec)),
    ],
    tools: tools.length > 0 ? tools : undefined,
    format: request.schema && !forwarded ? grammarSchema(request.schema) : undefined,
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
