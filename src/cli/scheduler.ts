import { runningDaemon } from "../daemon/instance.ts";
import { tickedRecently } from "../service/jobs.ts";
import type { Service } from "../service/service.ts";
import { toned } from "./output.ts";
import type { Terminal } from "./terminal.ts";

/** Whether something starts the jobs that are due: a daemon, or cron with `schedule tick`. */
export function hasScheduler(service: Service): boolean {
  return runningDaemon(service.settings.home) !== undefined || tickedRecently(service);
}

export function warnIfNoScheduler({ err }: Terminal, service: Service): void {
  if (hasScheduler(service)) return;
  err.lines([
    toned("warning", "Jobs will not run, because no daemon is running."),
    "Start it with `agentcore daemon install`, or have cron run `agentcore schedule tick` every minute.",
  ]);
}
