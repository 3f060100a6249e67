/** Runs that are left to the daemon. */
import type { Service } from "./service.ts";

export * from "../lifecycle/queue.ts";

/** The number of runs in the queue, including those that the daemon is working on. */
export function queueSize({ store }: Service): number {
  return store.queue.size();
}

/** The run that was submitted with this key, if there is one. */
export function runWithKey({ store }: Service, key: string): string | undefined {
  return store.runs.withKey(key);
}

/** Whether a process is working on the run now. */
export function isOwned({ store }: Service, run: string): boolean {
  return store.runs.isOwned(run);
}
