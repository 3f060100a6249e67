import type OpenAI from "openai";
import { Stream } from "openai/core/streaming";
import { type Completion, ModelError, type ModelRequest } from "../model.ts";
import { askForSchema } from "../schema.ts";
import { exchange, watchBody } from "./exchange.ts";
import { type OpenAiTarget, toParams } from "./openai_request.ts";
import { type Chunk, readStream, toCompletion } from "./openai_stream.ts";

/** Given no client at all, the SDK would log to the console. */
const WITHOUT_LOGGER = {} as OpenAI;

export async function chat(target: OpenAiTarget, request: ModelRequest): Promise<Completion> {
  try {
    return await send(target, request);
  } catch (error) {
    // Not every server has structured output, and each words its refusal differently.
    const rejected = error instanceof ModelError && error.failure === "unusable" && error.options.rejected;
    if (!rejected || !request.schema) throw error;
    return await send(target, { ...request, system: askForSchema(request.system, request.schema), schema: undefined });
  }
}

/** Of the SDK only the reader of streams is used. Its client would add nothing to `exchange` but 15 ms of loading. */
async function send(target: OpenAiTarget, request: ModelRequest): Promise<Completion> {
  const body = JSON.stringify(toParams(target, request));
  const streamed = await exchange(target.endpoint, request.signal, async (fetch) => {
    const response = await fetch(target.endpoint.url, { method: "POST", body });
    if (response.headers.get("content-type")?.startsWith("application/json")) {
      return await readStream([await response.json()], request.onProgress);
    }
    // The SDK hides the [DONE] line, which is all that tells a whole reply from a broken one on some servers.
    const decoder = new TextDecoder();
    let tail = "";
    const watched = watchBody(response, (chunk) => tail = (tail + decoder.decode(chunk)).slice(-32));
    const chunks = Stream.fromSSEResponse<Chunk>(watched, new AbortController(), WITHOUT_LOGGER);
    const streamed = await readStream(chunks, request.onProgress);
    const ended = streamed.finishReason ? streamed.finishReason !== "error" : /^data: ?\[DONE\]/m.test(tail);
    if (!ended) throw new Error("the stream ended early");
    return streamed;
  });
  return toCompletion(target.info.spec, streamed);
}
