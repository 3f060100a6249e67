/** Limits on what a server may send. A broken or hostile one can send for ever. */
import { ModelError } from "../model.ts";

const MB = 1_000_000;
export const MAX_REPLY_BYTES = 50 * MB;
/** A stream wraps each token in an event of a few hundred bytes. */
const BYTES_PER_TOKEN = 800;
const MAX_ERROR_BYTES = 65_536;
const ERROR_BODY_MS = 5_000;

/** The most that an honest server sends for a reply with this output limit. */
export function replyLimitBytes(maxTokens: number): number {
  return Math.min(4 * MB + maxTokens * BYTES_PER_TOKEN, MAX_REPLY_BYTES);
}

export function tooLongReply(name: string, maxBytes: number): ModelError {
  const message = `The reply of ${name} passes the limit of ${Math.round(maxBytes / MB)} MB. Check the server.`;
  return new ModelError("unusable", message);
}

/**
 * The same response, with `onChunk` told the size of its body so far. If that throws, the body fails. It needs the
 * `signal` too: once the first response has been garbage-collected, Deno no longer passes an abort on to its body.
 */
export function watchBody(response: Response, onChunk: (bytes: number) => void, signal: AbortSignal): Response {
  let bytes = 0;
  const watcher = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      onChunk(bytes += chunk.length);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(watcher, { signal }), response);
}

/** As much of the start of an error's body as arrives within a few seconds. */
export async function errorText({ body }: Response, signal: AbortSignal): Promise<string> {
  const options = { signal: AbortSignal.any([signal, AbortSignal.timeout(ERROR_BODY_MS)]) };
  let text = "";
  try {
    for await (const piece of body?.pipeThrough(new TextDecoderStream(), options) ?? []) {
      if ((text += piece).length >= MAX_ERROR_BYTES) break;
    }
  } catch {
    // The status already says that the request failed, and any text only adds to that.
  }
  return text.slice(0, MAX_ERROR_BYTES);
}
