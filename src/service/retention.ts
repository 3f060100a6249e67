/** Removes what runs no longer need. Journals and charges are kept for good, as are scratch workspaces with their results. */
import { join } from "node:path";
import { runFolder, scratchFolder } from "../pipeline/run.ts";
import type { RunView } from "../protocol/run_view.ts";
import { DAY_MS } from "../protocol/time.ts";
import type { Service } from "./service.ts";

/** Best effort: a run's result never depends on it. */
export async function tidyUp(service: Service, view: RunView): Promise<void> {
  const { settings: { home }, clock } = service;
  if (view.status === "done") await remove(scratchFolder(home, view));

  const stamp = join(home, "tidied");
  const last = (await Deno.stat(stamp).catch(() => undefined))?.mtime?.getTime();
  if (last !== undefined && clock.now() - last < DAY_MS) return;
  await Deno.writeTextFile(stamp, "").catch(() => {});
  if (last === undefined) return;
  for (const prune of [pruneSnapshots, pruneRunFolders, pruneNotices]) {
    await Promise.try(prune, service, view).catch(() => {});
  }
}

async function pruneSnapshots({ settings: { home, snapshots }, clock }: Service, view: RunView): Promise<void> {
  const { openSnapshots } = await import("../workspace/snapshots.ts");
  await openSnapshots({ root: view.workspace, home, settings: snapshots }).prune(clock.now());
}

async function pruneRunFolders({ settings: { home, snapshots }, clock, store }: Service): Promise<void> {
  const oldestMs = clock.now() - snapshots.keep_days * DAY_MS;
  for await (const { name: family } of Deno.readDir(join(home, "runs"))) {
    const expired = store.runs.family(family).every(({ id, status }) =>
      status !== "running" && status !== "waiting" && store.runs.view(id).updatedAt < oldestMs
    );
    if (expired) await remove(runFolder(home, family));
  }
}

function pruneNotices({ settings, store }: Service): void {
  store.outbox.prune(settings.snapshots.keep_days * DAY_MS);
}

function remove(path: string): Promise<void> {
  return Deno.remove(path, { recursive: true }).catch(() => {});
}
