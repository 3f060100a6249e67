import type { Daemon } from "./part.ts";

/** Fires the jobs that are due, until the daemon stops. */
export async function serveSchedule(daemon: Daemon): Promise<void> {
  while (!daemon.signal.aborted) await daemon.nextChange();
}
