import type { Clock } from "../base/wait.ts";
import { ModelError, type ModelFailure, type ModelRequest } from "./model.ts";

/** The wait before each retry. A server that is not there gets only a moment, in case it is restarting. */
const DELAYS_MS: Partial<Record<ModelFailure, number[]>> = { transient: [500, 1_500, 4_500], unreachable: [300] };
const MAX_RETRY_AFTER_MS = 60_000;
/** A call that took this long to fail, as after a time-out, is not worth the wait again. */
const PATIENCE_MS = 5 * 60_000;

/** The only retry layer: the SDKs' own are off, so that every attempt passes the meter. */
export async function retrying<T>(
  attempt: () => Promise<T>,
  clock: Clock,
  { signal, onProgress }: Pick<ModelRequest, "signal" | "onProgress">,
): Promise<T> {
  const startedAt = clock.now();
  for (let retries = 0;; retries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
      const usualMs = DELAYS_MS[error.failure]?.[retries];
      if (usualMs === undefined || clock.now() - startedAt >= PATIENCE_MS) throw error;
      const delayMs = Math.min(error.options.retryAfterMs ?? usualMs, MAX_RETRY_AFTER_MS);
      onProgress?.({ type: "retry", reason: error.message, delayMs });
      await clock.sleep(delayMs, signal);
    }
  }
}
