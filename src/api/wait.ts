import * as z from "zod";
import { isActive } from "../service/history.ts";
import type { RouteCall } from "./route.ts";
import { describeRun, type Run } from "./run_schemas.ts";

const MAX_WAIT_SECONDS = 3600;

export const WaitSeconds = z.number().min(0).max(MAX_WAIT_SECONDS);

/** Returns whether `isOver` came true before the time ran out, the caller left or the daemon stopped. */
export async function waitUntil(
  { daemon, request }: RouteCall,
  seconds: number,
  isOver: () => boolean,
): Promise<boolean> {
  const signal = AbortSignal.any([daemon.signal, request.signal, AbortSignal.timeout(Math.ceil(seconds * 1000))]);
  const ended = new Promise((resolve) => signal.addEventListener("abort", resolve));
  while (true) {
    const changed = daemon.nextChange();
    if (isOver()) return true;
    if (signal.aborted) return false;
    await Promise.race([changed, ended]);
  }
}

/** Returns whether the run has stopped. It goes on either way. */
export function waitForStop(call: RouteCall, id: string, seconds: number): Promise<boolean> {
  return waitUntil(call, seconds, () => !isActive(call.service, id));
}

export async function describeAfterWait(call: RouteCall, id: string, seconds = 0): Promise<z.infer<typeof Run>> {
  if (seconds > 0) await waitForStop(call, id, seconds);
  return describeRun(call.service, id);
}
