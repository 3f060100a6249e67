/** What several of the schedule commands say. */
import { runningDaemon } from "../../daemon/instance.ts";
import { tickedRecently } from "../../service/firing/tick.ts";
import type { Service } from "../../service/service.ts";
import { toned } from "../output.ts";
import type { Terminal } from "../terminal.ts";

export function warnIfNothingFires({ err }: Terminal, service: Service): void {
  if (runningDaemon(service.settings.home) || tickedRecently(service)) return;
  err.lines([
    toned("warning", "Nothing is there to fire jobs: no daemon is running, and there has been no tick for an hour."),
    "Start one with `agentcore daemon install`, or have cron run `agentcore schedule tick` every minute.",
  ]);
}
