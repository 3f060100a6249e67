/** Removes what runs no longer need. Journals and charges are kept for good. */
import { join, relative } from "node:path";
import { runFolder, scratchFolder } from "../pipeline/run.ts";
import { isWithin } from "../protocol/paths.ts";
import type { RunView } from "../protocol/run_view.ts";
import { DAY_MS } from "../protocol/time.ts";
import type { Service } from "./service.ts";

/** Such a folder may hold the only copy of a result. This is also how long a Telegram reply can follow one up. */
const MIN_WORKSPACE_DAYS = 90;

/** Best effort: a run's result never depends on it. */
export async function tidyUp(service: Service, view: RunView): Promise<void> {
  const { settings: { home }, clock } = service;
  if (view.status === "done") await remove(scratchFolder(home, view));
  await noteUse(service, view.workspace).catch(() => {});

  const stamp = join(home, "tidied");
  const last = (await Deno.stat(stamp).catch(() => undefined))?.mtime?.getTime();
  if (last !== undefined && clock.now() - last < DAY_MS) return;
  await Deno.writeTextFile(stamp, "").catch(() => {});
  if (last === undefined) return;
  for (const prune of [pruneSnapshots, pruneRunFolders, pruneWorkspaces, pruneNotices]) {
    await Promise.try(prune, service, view).catch(() => {});
  }
}

/** A run that began long ago may have gone on just now, and changed no file. */
async function noteUse(service: Service, workspace: string): Promise<void> {
  const now = new Date(service.clock.now());
  if (isWithin(workspace, await workspacesRoot(service))) await Deno.utime(workspace, now, now);
}

function workspacesRoot({ settings }: Pick<Service, "settings">): Promise<string> {
  return Deno.realPath(join(settings.home, "workspaces"));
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

/** The scratch workspaces that nothing has used or changed for long, and that nothing is going to use. */
async function pruneWorkspaces({ settings, projects, clock, store }: Service): Promise<void> {
  const root = await workspacesRoot({ settings });
  const oldestMs = clock.now() - Math.max(MIN_WORKSPACE_DAYS, settings.snapshots.keep_days) * DAY_MS;
  const { Jobs } = await import("../store/jobs.ts");
  const named = [settings.workspace ?? [], projects.map(({ path }) => path)].flat();
  const inUse = [
    ...await Promise.all(named.map((path) => Deno.realPath(path).catch(() => path))),
    ...new Jobs(store.database).all().map(({ workspace }) => workspace),
    ...store.runs.workspacesInUse(oldestMs),
  ];
  const kept = new Set(inUse.map((path) => relative(root, path).split("/", 2).join("/")));
  for (const user of await foldersIn(root)) {
    if (kept.has("") || kept.has(user)) continue;
    for (const name of await foldersIn(join(root, user))) {
      const path = join(root, user, name);
      if (!kept.has(`${user}/${name}`) && !await hasChangedSince(path, oldestMs)) await remove(path);
    }
  }
}

function pruneNotices({ settings, store }: Service): void {
  store.outbox.prune(settings.snapshots.keep_days * DAY_MS);
}

async function foldersIn(path: string): Promise<string[]> {
  return (await Array.fromAsync(Deno.readDir(path))).filter(({ isDirectory }) => isDirectory).map(({ name }) => name);
}

/** What cannot be looked at counts as changed. */
async function hasChangedSince(path: string, sinceMs: number): Promise<boolean> {
  try {
    const { mtime, isDirectory } = await Deno.lstat(path);
    if (!mtime || mtime.getTime() >= sinceMs) return true;
    for await (const { name } of isDirectory ? Deno.readDir(path) : []) {
      if (await hasChangedSince(join(path, name), sinceMs)) return true;
    }
    return false;
  } catch {
    return true;
  }
}

function remove(path: string): Promise<void> {
  return Deno.remove(path, { recursive: true }).catch(() => {});
}
