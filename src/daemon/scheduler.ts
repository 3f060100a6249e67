/** The part that queues the firings of jobs, and settles them when they stop. The queue's worker runs them. */
import { advanceJobs } from "../service/firing/firing.ts";
import type { Daemon } from "./part.ts";
import { pause } from "./pause.ts";

/** It looks at the clock again and again, because a timer set for a slot would stall while the machine sleeps. */
const POLL_MS = 1000;

export async function serveSchedule(daemon: Daemon): Promise<void> {
  for (; !daemon.signal.aborted; await pause(POLL_MS, daemon.signal)) {
    const { entries, problems } = await advanceJobs(daemon.service());
    for (const { job, outcome, lastMs, count, run, status, reason } of entries) {
      const fields = { job, slot: new Date(lastMs).toISOString(), slots: count, run, status, reason };
      const message = outcome !== "run" ? `Slots ${outcome}` : status ? "Firing stopped" : "Firing claimed";
      daemon.log("info", message, fields);
    }
    daemon.report("schedule", { ok: problems.length === 0, detail: problems.join(" ") || "on time" });
  }
}
