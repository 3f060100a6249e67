/**
 * Resolves after `ms`, or rejects with the signal's reason as soon as it aborts. node:timers/promises does the same, but
 * takes 15 ms to load.
 */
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

/**
 * Stops waiting, with the signal's reason, when the signal aborts. The work itself cannot be cancelled and continues.
 */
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

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;

/** A sleep that ends early, and quietly, when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, signal).catch(() => {});
}

/** How long to wait after so many failures in a row. */
export function backOffMs(failures: number): number {
  return Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LAST_RETRY_MS);
}
