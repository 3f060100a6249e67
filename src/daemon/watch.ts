/** The parts that notice what other processes do: to the store, and to the settings. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../protocol/errors.ts";
import { revisionOf } from "../service/queries.ts";
import { reloadService } from "../service/service.ts";
import { pause } from "./pause.ts";
import type { DaemonState } from "./state.ts";

const STORE_POLL_MS = 200;
/** A part that was busy when something changed still hears of it within this many polls. */
const MAX_QUIET_POLLS = 10;
const SETTINGS_POLL_MS = 500;
const SETTINGS_FILES = ["config.yaml", "projects.yaml", ".env"];

export async function watchStore(daemon: DaemonState): Promise<void> {
  for (let seen = "", quietPolls = 0; !daemon.signal.aborted; await pause(STORE_POLL_MS, daemon.signal)) {
    const revision = revisionOf(daemon.service());
    if (revision === seen && ++quietPolls < MAX_QUIET_POLLS) continue;
    [seen, quietPolls] = [revision, 0];
    daemon.report("store", { ok: true, detail: "open" });
    daemon.announceChange();
  }
}

/** Polls, since editors replace files in ways that a watch on them misses. */
export async function watchSettings(daemon: DaemonState, env: Record<string, string>): Promise<void> {
  const { home } = daemon.service().settings;
  let loaded: string | undefined;
  for (let seen = stampOf(home); !daemon.signal.aborted; await pause(SETTINGS_POLL_MS, daemon.signal)) {
    const stamp = stampOf(home);
    // A file that is still being written is left for the next poll: half of it might have no budget.
    const settled = stamp === seen;
    seen = stamp;
    if (!settled || stamp === loaded) continue;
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
