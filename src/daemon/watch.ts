/** The parts that notice what other processes do: to the store, and to the settings. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../base/errors.ts";
import { pause } from "../base/wait.ts";
import { revisionOf } from "../service/history.ts";
import { reloadService } from "../service/service.ts";
import type { DaemonState } from "./state.ts";

/** Changes come in bursts, and waking up is most of what an idle daemon costs. */
const BUSY_POLL_MS = 100;
const IDLE_POLL_MS = 500;
const IDLE_AFTER_MS = 5000;
/** A part that was busy when something changed still hears of it after this long. */
const REMINDER_MS = 1500;
const SETTINGS_POLL_MS = 1000;
const SETTLE_MS = 200;
const SETTINGS_FILES = ["config.yaml", "projects.yaml", ".env"];

export async function watchStore(daemon: DaemonState): Promise<void> {
  let [seen, changedAt, announcedAt] = ["", 0, 0];
  while (!daemon.signal.aborted) {
    const [revision, now] = [revisionOf(daemon.service()), performance.now()];
    if (revision !== seen) [seen, changedAt] = [revision, now];
    if (changedAt === now || now - announcedAt >= REMINDER_MS) {
      daemon.announceChange();
      announcedAt = now;
    }
    await pause(now - changedAt < IDLE_AFTER_MS ? BUSY_POLL_MS : IDLE_POLL_MS, daemon.signal);
  }
}

/** Polls, since editors replace files in ways that a watch on them misses. */
export async function watchSettings(daemon: DaemonState, env: Record<string, string>): Promise<void> {
  const { home } = daemon.service().settings;
  let loaded: string | undefined;
  for (; !daemon.signal.aborted; await pause(SETTINGS_POLL_MS, daemon.signal)) {
    const stamp = stampOf(home);
    if (stamp === loaded) continue;
    // A file that is still being written is left for the next poll: half of it might have no budget.
    await pause(SETTLE_MS, daemon.signal);
    if (stampOf(home) !== stamp) continue;
    try {
      daemon.current = await reloadService(daemon.service(), env);
      if (loaded !== undefined) daemon.log("info", "Settings reloaded");
      daemon.report("settings", { ok: true, detail: "loaded" });
      daemon.announceChange();
    } catch (error) {
      daemon.report("settings", { ok: false, detail: `The earlier settings stay in use. ${messageOf(error)}` });
    }
    loaded = stamp;
  }
}

function stampOf(home: string): string {
  return SETTINGS_FILES.map((name) => {
    const info = statSync(join(home, name), { throwIfNoEntry: false });
    return [info?.ino, info?.size, info?.mtimeMs, info?.ctimeMs];
  }).join();
}
