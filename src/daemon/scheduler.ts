/** The part that queues job runs, and records how they end. The queue's worker runs them. */
import { pause } from "../base/wait.ts";
import type { Daemon } from "../service/daemon.ts";
import { advanceJobs } from "../service/jobs.ts";

/** It looks at the clock again and again, because a timer set for a slot would stall while the machine sleeps. */
const POLL_MS = 1000;

export async function serveSchedule(daemon: Daemon): Promise<void> {
  for (; !daemon.signal.aborted; await pause(POLL_MS, daemon.signal)) {
    const { entries, problems } = await advanceJobs(daemon.service());
    for (const { job, outcome, lastMs, count, run, status, reason } of entries) {
      const fields = { job, slot: new Date(lastMs).toISOString(), slots: count, run, status, reason };
      const message = outcome !== "run" ? `Slots ${outcome}` : status ? "Job run stopped" : "Slot claimed";
      daemon.log("info", message, fields);
    }
    daemon.report("schedule", { ok: problems.length === 0, detail: problems.join(" ") || "on time" });
  }
}
