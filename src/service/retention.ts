/** Removes what runs no longer need. Journals and charges are kept for good. */
import { join } from "node:path";
import { runFolder, scratchFolder } from "../pipeline/run.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "./service.ts";

const DAY_MS = 86_400_000;

/** Best effort: a run's result never depends on it. */
export async function tidyUp(service: Service, view: RunView): Promise<void> {
  const { settings: { home }, clock } = service;
  if (view.status === "done") await remove(scratchFolder(home, view));

  const stamp = join(home, "tidied");
  const last = (await Deno.stat(stamp).catch(() => undefined))?.mtime?.getTime();
  if (last !== undefined && clock.now() - last < DAY_MS) return;
  await Deno.writeTextFile(stamp, "").catch(() => {});
  if (last !== undefined) await removeExpired(service, view).catch(() => {});
}

async function removeExpired(
  { settings: { home, snapshots: settings }, clock, store }: Service,
  view: RunView,
): Promise<void> {
  const { openSnapshots } = await import("../workspace/snapshots.ts");
  await openSnapshots({ root: view.workspace, home, settings }).prune(clock.now());

  const oldestMs = clock.now() - settings.keep_days * DAY_MS;
  for await (const { name: family } of Deno.readDir(join(home, "runs"))) {
    const expired = store.runs.family(family).every(({ id, status }) =>
      status !== "running" && status !== "waiting" && store.runs.view(id).updatedAt < oldestMs
    );
    if (expired) await remove(runFolder(home, family));
  }
}

function remove(path: string): Promise<void> {
  return Deno.remove(path, { recursive: true }).catch(() => {});
}
