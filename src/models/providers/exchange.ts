import { ModelError } from "../model.ts";
import { errorText, MAX_REPLY_BYTES, tooLongReply, watchBody } from "./bounded.ts";
import type { Endpoint } from "./endpoint.ts";
import { connectionFailure, silenceFailure, statusFailure, streamFailure } from "./failures.ts";

/** An abort with no reason makes an exception with a stack trace, and a timer is aborted for every chunk. */
const CALLED_OFF = "called off";

/**
 * Runs one request and its reply. `talk` must use the `fetch` that it gets, which gives every provider the same
 * headers, limits, aborts and errors. Throws only `ModelError` or the signal's reason.
 */
export async function exchange<T>(
  endpoint: Endpoint,
  signal: AbortSignal,
  talk: (fetch: typeof globalThis.fetch) => Promise<T>,
): Promise<T> {
  // The SDKs wrap or swallow what a fetch throws, so the first failure is kept here, as the reason.
  const stop = new AbortController();
  const stopped = AbortSignal.any([signal, stop.signal]);
  let timer = new AbortController();

  function allowSilence(ms: number): void {
    timer.abort(CALLED_OFF);
    if (stopped.aborted) return;
    timer = new AbortController();
    endpoint.clock.sleep(ms, timer.signal).then(() => stop.abort(silenceFailure(endpoint, ms)), () => {});
  }

  function fail(error: ModelError): never {
    stop.abort(error);
    throw error;
  }

  const guardedFetch: typeof fetch = async (url, { method, body }: RequestInit = {}) => {
    allowSilence(endpoint.firstByteMs);
    const headers = { ...!(body instanceof FormData) && { "content-type": "application/json" }, ...endpoint.headers };
    // Following a redirect would take the content, and perhaps a key, to a host that nobody chose.
    const response = await fetch(url, { method, body, headers, redirect: "manual", signal: stopped })
      .catch((error) => fail(connectionFailure(endpoint, error)));
    if (!response.ok || response.headers.get("content-type")?.startsWith("text/html")) {
      fail(statusFailure(endpoint, response, await errorText(response, stopped)));
    }
    const { idleMs, maxBytes = MAX_REPLY_BYTES } = endpoint;
    return watchBody(response, (bytes) => {
      if (bytes > maxBytes) fail(tooLongReply(endpoint.name, maxBytes));
      if (idleMs) allowSilence(idleMs);
    }, stopped);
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
    timer.abort(CALLED_OFF);
    stop.abort();
  }
}
