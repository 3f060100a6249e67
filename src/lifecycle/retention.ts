/** Saves space after a run. What a run has stored is deleted here only if the user has set `snapshots.keep_days`. */
import { dirname, join } from "node:path";
import { DAY_MS } from "../base/time.ts";
import { pacer } from "../base/wait.ts";
import type { RunView } from "../protocol/run_view.ts";
import { runFolder } from "../run/folders.ts";
import { spentScratch } from "../run/packages.ts";
import type { Service } from "../run/run.ts";
import { inspect } from "../workspace/paths.ts";
import { openSnapshots } from "../workspace/snapshots.ts";
import { hashFile, makeFolder, namesIn } from "../workspace/snapshots/io.ts";

/** Best effort: a run's result never depends on it. */
export async function tidyUp(service: Service, view: RunView): Promise<void> {
  const { settings: { home, snapshots: { keep_days } }, clock } = service;
  if (view.status === "done") {
    await Promise.all(spentScratch(home, view).map(remove));
    if (view.request.pinned) {
      await shareOutputs(service, view).catch(() => {});
      // This removes only an empty folder, which still takes a block of the disk.
      await Deno.remove(runFolder(home, view.family)).catch(() => {});
    }
  }
  if (keep_days === undefined) return;

  const stamp = join(home, "tidied");
  const last = (await Deno.stat(stamp).catch(() => undefined))?.mtime?.getTime();
  if (last !== undefined && clock.now() - last < DAY_MS) return;
  await Deno.writeTextFile(stamp, "").catch(() => {});
  if (last === undefined) return;
  const ageMs = keep_days * DAY_MS;
  await openSnapshots({ root: view.workspace, home, settings: service.settings.snapshots }).prune(clock.now())
    .catch(() => {});
  await pruneRunFolders(service, clock.now() - ageMs).catch(() => {});
  await Promise.try(() => service.store.outbox.prune(ageMs)).catch(() => {});
}

/** Makes each output file of a job run a hard link to outputs/HASH, so that equal ones take their space once. */
async function shareOutputs({ settings: { home }, store }: Service, { id, family }: RunView): Promise<void> {
  const files = (await store.journal.read(id)).flatMap((entry) => entry.type === "tool.finished" && entry.file || []);
  for (const path of new Set(files.filter((path) => path.startsWith(`${runFolder(home, family)}/`)))) {
    using file = await Deno.open(path);
    const shared = join(home, "outputs", await hashFile(file, pacer()));
    makeFolder(dirname(shared));
    if (!inspect(shared)) await Deno.link(path, shared);
    else if (inspect(shared)?.ino !== inspect(path)?.ino) {
      await Deno.link(shared, `${path}.new`);
      await Deno.rename(`${path}.new`, path);
    }
  }
}

/** Removes the shared outputs that no run has a link to any more. */
export function dropUnusedOutputs(home: string): void {
  for (const name of namesIn(join(home, "outputs"))) {
    const path = join(home, "outputs", name);
    if (inspect(path)?.nlink === 1) Deno.removeSync(path);
  }
}

async function pruneRunFolders({ settings: { home }, store }: Service, oldestMs: number): Promise<void> {
  for (const family of namesIn(join(home, "runs"))) {
    const expired = store.runs.family(family).every(({ id, status }) =>
      status !== "running" && status !== "waiting" && store.runs.view(id).updatedAt < oldestMs
    );
    if (expired) await remove(runFolder(home, family));
  }
  dropUnusedOutputs(home);
}

function remove(path: string): Promise<void> {
  return Deno.remove(path, { recursive: true }).catch(() => {});
}
