import OpenAI from "openai";
import { type Completion, ModelError, type ModelRequest } from "../model.ts";
import { askForSchema } from "../schema.ts";
import { exchange, type Fetch, watchBody } from "./exchange.ts";
import { type OpenAiTarget, toParams } from "./openai_request.ts";
import { type Chunk, readStream, toCompletion } from "./openai_stream.ts";

/** As long as a timer can run: the time-outs are those of `exchange`. */
const NEVER_MS = 2 ** 31 - 1;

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

async function send(target: OpenAiTarget, request: ModelRequest): Promise<Completion> {
  const params = toParams(target, request);
  const streamed = await exchange(target.endpoint, request.signal, async (fetch) => {
    // The SDK hides the [DONE] line, which is all that tells a whole reply from a broken one on some servers.
    const decoder = new TextDecoder();
    let tail = "";
    const client = createClient(async (_url, init) =>
      watchBody(await fetch(target.endpoint.url, init), (chunk) => tail = (tail + decoder.decode(chunk)).slice(-32))
    );
    const { data, response } = await client.chat.completions.create(params).withResponse();
    if (response.headers.get("content-type")?.startsWith("application/json")) {
      return await readStream([await response.json()], request.onProgress);
    }
    const streamed = await readStream(data as AsyncIterable<Chunk>, request.onProgress);
    const ended = streamed.finishReason ? streamed.finishReason !== "error" : /^data: ?\[DONE\]/m.test(tail);
    if (!ended) throw new Error("the stream ended early");
    return streamed;
  });
  return toCompletion(target.info.spec, streamed);
}

/** Each option here would otherwise come from the environment. The real address and key are added by `fetch`. */
function createClient(fetch: Fetch): OpenAI {
  return new OpenAI({
    apiKey: "unused",
    baseURL: "https://unused.invalid",
    adminAPIKey: null,
    organization: null,
    project: null,
    webhookSecret: null,
    logLevel: "off",
    maxRetries: 0,
    timeout: NEVER_MS,
    fetch,
  });
}
