/** Resolves after `ms`, or rejects with the signal's reason as soon as it aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

const SLICE_MS = 25;

export type Pause = () => Promise<void> | void;

/** A function to await in a long loop, which now and then lets other work run. It throws once `signal` is aborted. */
export function pacer(signal?: AbortSignal): Pause {
  let dueMs = Date.now() + SLICE_MS;
  return () => {
    signal?.throwIfAborted();
    if (Date.now() < dueMs) return;
    return new Promise((resolve) => setImmediate(resolve)).then(() => void (dueMs = Date.now() + SLICE_MS));
  };
}

/** Time, passed in so that tests can move it. */
export interface Clock {
  now(): number;
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = { now: Date.now, sleep };
