import { ModelError } from "../model.ts";
import type { Endpoint } from "./endpoint.ts";
import { connectionFailure, silenceFailure, statusFailure, streamFailure } from "./failures.ts";

export type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

/**
 * Runs one request and its reply. `talk` hands the `fetch` that it gets to an SDK, which gives all three SDKs the same
 * headers, time-outs, aborts and errors. Throws only `ModelError` or the signal's reason.
 */
export async function exchange<T>(
  endpoint: Endpoint,
  signal: AbortSignal,
  talk: (fetch: Fetch) => Promise<T>,
): Promise<T> {
  // The SDKs wrap or swallow what a fetch throws, so the first failure is kept here, as the reason.
  const stop = new AbortController();
  const stopped = AbortSignal.any([signal, stop.signal]);
  let timer = new AbortController();

  function allowSilence(ms: number): void {
    timer.abort();
    if (stopped.aborted) return;
    timer = new AbortController();
    endpoint.clock.sleep(ms, timer.signal).then(() => stop.abort(silenceFailure(endpoint, ms)), () => {});
  }

  function fail(error: ModelError): never {
    stop.abort(error);
    throw error;
  }

  const guardedFetch: Fetch = async (url, { method, body } = {}) => {
    allowSilence(endpoint.firstByteMs);
    const headers = { ...!(body instanceof FormData) && { "content-type": "application/json" }, ...endpoint.headers };
    // Following a redirect would take the content, and perhaps a key, to a host that nobody chose.
    const response = await fetch(url, { method, body, headers, redirect: "manual", signal: stopped })
      .catch((error) => fail(connectionFailure(endpoint, error)));
    if (!response.ok || response.headers.get("content-type")?.startsWith("text/html")) {
      fail(statusFailure(endpoint, response, await response.text().catch(() => "")));
    }
    return watchBody(response, () => allowSilence(endpoint.idleMs), stopped);
  };

  try {
    stopped.throwIfAborted();
    const result = await talk(guardedFetch);
    stopped.throwIfAborted();
    return result;
  } catch (error) {
    stopped.throwIfAborted();
    throw error instanceof ModelError ? error : streamFailure(endpoint, error);
  } finally {
    timer.abort();
    stop.abort();
  }
}

/**
 * The same response, with `onChunk` told of each piece of its body. It needs the `signal` too: once the first response
 * has been garbage-collected, Deno no longer passes the request's abort on to its body.
 */
export function watchBody(response: Response, onChunk: (chunk: Uint8Array) => void, signal?: AbortSignal): Response {
  const watcher = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      onChunk(chunk);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(watcher, { signal }), response);
}
