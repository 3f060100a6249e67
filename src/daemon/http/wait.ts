import * as z from "zod";
import { isActive } from "../../service/queries.ts";
import type { Call } from "./route.ts";

const MAX_WAIT_SECONDS = 3600;

export const WaitSeconds = z.number().min(0).max(MAX_WAIT_SECONDS);

/** Returns whether `isOver` came true before the time ran out, the caller left or the daemon stopped. */
export async function waitUntil(
  { daemon, request }: Call,
  seconds: number,
  isOver: () => Promise<boolean>,
): Promise<boolean> {
  const signal = AbortSignal.any([daemon.signal, request.signal, AbortSignal.timeout(Math.ceil(seconds * 1000))]);
  const ended = new Promise((resolve) => signal.addEventListener("abort", resolve));
  while (true) {
    const changed = daemon.nextChange();
    if (await isOver()) return true;
    if (signal.aborted) return false;
    await Promise.race([changed, ended]);
  }
}

/** Returns whether the run has stopped. It goes on either way. */
export function waitForStop(call: Call, id: string, seconds: number): Promise<boolean> {
  return waitUntil(call, seconds, async () => !await isActive(call.service, id));
}
