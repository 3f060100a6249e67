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

/** For work that cannot be cancelled: it goes on, but the wait ends with the signal's reason. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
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
