/** The part that works through the queue. */
import { messageOf } from "../base/errors.ts";
import { pause } from "../base/wait.ts";
import { type QueuedRun, queuedRuns, workOn } from "../service/queue.ts";
import type { DaemonState } from "./state.ts";

const FAILURE_PAUSE_MS = 1000;

export async function serveQueue(daemon: DaemonState): Promise<void> {
  const { working, signal } = daemon;
  try {
    while (!signal.aborted) {
      const changed = daemon.nextChange();
      const service = daemon.service();
      const { concurrency } = service.settings.daemon;
      for (const queued of queuedRuns(service, concurrency + working.size)) {
        if (working.has(queued.run) || working.size >= concurrency) continue;
        working.set(queued.run, work(daemon, queued).finally(() => working.delete(queued.run)));
      }
      daemon.report("queue", { ok: true, detail: `up to ${concurrency} at once` });
      await Promise.race([changed, ...working.values()]);
    }
  } finally {
    if (signal.aborted) await Promise.all(working.values());
  }
}

async function work(daemon: DaemonState, queued: QueuedRun): Promise<void> {
  const { run } = queued;
  try {
    const view = await workOn(daemon.service(), queued, {
      signal: daemon.signal,
      onStart: ({ user }) => daemon.log("info", "Run started", { run, user }),
      onOutput: (output) => daemon.emitOutput(run, output),
    });
    if (view) daemon.log("info", "Run stopped", { run, status: view.status, error: view.stop?.error });
  } catch (error) {
    daemon.log("error", "Run could not be worked on", { run, error: messageOf(error) });
    // If it is the disk that is full, the run is still queued and would be tried again at once.
    await pause(FAILURE_PAUSE_MS, daemon.signal);
  }
}
