import { createParser } from "eventsource-parser";
import * as z from "zod";
import { type Completion, ModelError, type ModelRequest } from "../model.ts";
import { askForSchema } from "../schema.ts";
import { replyLimitBytes } from "./bounded.ts";
import { exchange } from "./exchange.ts";
import { readAs } from "./failures.ts";
import { OpenAiReply } from "./openai_reply.ts";
import { type OpenAiParams, type OpenAiTarget, toParams } from "./openai_request.ts";

/** A rejected request costs nothing, so what a server does not take is found out by asking. */
const MAX_ADJUSTMENTS = 4;
/** A chunk of a stream may lack a message, but a whole reply without one is not an empty answer. */
const WholeReply = z.object({ choices: z.array(z.object({ message: z.object({}) })).min(1) });

export async function chat(target: OpenAiTarget, request: ModelRequest): Promise<Completion> {
  let params = toParams(target, request);
  for (let adjustments = 0;; adjustments++) {
    try {
      return await send(target, params, request);
    } catch (error) {
      const rejected = error instanceof ModelError && error.failure === "unusable" && error.options.rejected;
      const next = rejected && adjustments < MAX_ADJUSTMENTS && adjusted(params, error.message, target, request);
      if (!next) throw error;
      params = next;
    }
  }
}

/** The request without what the server complained of, if it can do without. */
function adjusted(
  params: OpenAiParams,
  complaint: string,
  target: OpenAiTarget,
  request: ModelRequest,
): OpenAiParams | undefined {
  if (/reasoning_effort to .?none/.test(complaint) && params.reasoning_effort !== "none") {
    return { ...params, reasoning_effort: "none" };
  }
  if (/reasoning.effort/i.test(complaint) && params.reasoning_effort) return { ...params, reasoning_effort: undefined };
  if (complaint.includes("max_completion_tokens") && params.max_tokens) {
    return { ...params, max_tokens: undefined, max_completion_tokens: params.max_tokens };
  }
  if (!request.schema || !params.response_format) return undefined;
  // Not every server has structured output, and each words its refusal differently.
  const { messages } = toParams(target, { ...request, system: askForSchema(request.system, request.schema) });
  return { ...params, messages, response_format: undefined };
}

/** The openai client is not used: it hides the [DONE] event, and takes 15 ms to load. */
function send({ endpoint, info }: OpenAiTarget, params: OpenAiParams, request: ModelRequest): Promise<Completion> {
  const maxBytes = replyLimitBytes(request.maxTokens ?? info.maxTokens);
  return exchange({ ...endpoint, maxBytes }, request.signal, async (fetch) => {
    const response = await fetch(endpoint.url, { method: "POST", body: JSON.stringify(params) });
    const reply = new OpenAiReply(info.spec, request.onProgress);
    if (response.headers.get("content-type")?.startsWith("application/json")) {
      const whole = await response.json();
      reply.add(whole);
      readAs(WholeReply, whole, info.spec);
      return reply.completion();
    }
    for await (const data of eventsOf(response)) {
      if (data.startsWith("[DONE]")) return reply.completion();
      if (data) reply.add(JSON.parse(data));
    }
    // On some servers only [DONE] tells a whole reply from a broken one.
    if (!reply.finishReason) throw new Error("the stream ended early");
    return reply.completion();
  });
}

/** The data of each server-sent event. */
async function* eventsOf({ body }: Response): AsyncGenerator<string> {
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data) });
  const decoder = new TextDecoder();
  for await (const bytes of body ?? []) {
    parser.feed(decoder.decode(bytes, { stream: true }));
    yield* events.splice(0);
  }
  // Some servers leave out the empty line after the last event.
  parser.feed("\n\n");
  yield* events;
}
