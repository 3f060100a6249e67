import { basename, join } from "node:path";
import { parseJson } from "../../base/json.ts";
import { DAY_MS } from "../../base/time.ts";
import { pacer, type Pause } from "../../base/wait.ts";
import { type FolderEntry, ROOT } from "./entry.ts";
import { namesIn, readText } from "./io.ts";
import { copyWithHoles, type PackRange, rangeOf } from "./pack.ts";
import { INTENT_PREFIX } from "./revert.ts";
import { CACHE, objectName, partsOf, readTakes, type SnapshotStore, type StoredObject, takeLine } from "./store.ts";
import type { Cache } from "./take.ts";

export async function prune(store: SnapshotStore, keepDays: number, nowMs: number): Promise<void> {
  const marker = join(store.folder, "pruned");
  if (Math.abs(nowMs - Number(readText(marker) ?? -Infinity)) < DAY_MS) return;
  using lock = store.openLock();
  // If it is in use, the next call tries again.
  if (!await lock.tryLock(true)) return;
  await dropSnapshots(store, nowMs - Math.max(keepDays, 1) * DAY_MS); // A run under way needs its first snapshot.
  store.writeText(marker, String(nowMs));
}

/**
 * Drops the older snapshots, apart from those with the ids `spared`. The caller holds the store's lock alone. Records go
 * before the objects that they refer to, so a kill in between leaves only spare objects.
 */
export async function dropSnapshots(store: SnapshotStore, oldestMs: number, spared = new Set<string>()): Promise<void> {
  const pause = pacer();
  const ids = new Set(spared.values().flatMap(partsOf));
  const roots: FolderEntry[] = [];
  for (const records of pathsIn(join(store.folder, "workspaces"))) {
    await pause();
    roots.push(...dropOldRecords(store, records, oldestMs, ids));
  }
  const needed = await reachable(store, roots, pause);
  for (const folder of namesIn(store.objects)) {
    for (const file of namesIn(join(store.objects, folder))) {
      await pause();
      const path = join(store.objects, folder, file);
      const kept = needed.get(`${folder}/${file}`);
      if (!kept) Deno.removeSync(path);
      else if (kept.size > 0) thinPack(store, path, [...kept].map(rangeOf));
    }
  }
  for (const draft of pathsIn(join(store.folder, "drafts"))) Deno.removeSync(draft);
}

/** Returns the roots of the workspace's remaining snapshots. */
function dropOldRecords(store: SnapshotStore, records: string, oldestMs: number, spared: Set<string>): FolderEntry[] {
  const roots: FolderEntry[] = [];
  for (const file of pathsIn(join(records, "taken"))) {
    const takes = readTakes(file);
    const kept = takes.filter(({ takenMs }) => takenMs >= oldestMs || spared.has(basename(file)));
    if (kept.length === 0) Deno.removeSync(file);
    else if (kept.length < takes.length) store.writeText(file, kept.map(takeLine).join(""));
    for (const { root } of kept) roots.push(root);
  }
  const cachedRoot = new Map(parseJson(readText(join(records, CACHE)) ?? "") as Cache | undefined).get(ROOT);
  for (const name of namesIn(records)) {
    const path = join(records, name);
    const stale = name.startsWith(INTENT_PREFIX)
      ? Deno.statSync(path).mtime!.getTime() < oldestMs
      : name !== "taken" && !(name === CACHE && roots.some(({ at }) => at === cachedRoot?.at));
    if (stale) Deno.removeSync(path);
  }
  if (pathsIn(join(records, "taken")).length === 0) Deno.removeSync(records, { recursive: true });
  return roots;
}

/** The files in objects/ that are needed, each pack with the places that are needed in it. */
async function reachable(
  store: SnapshotStore,
  folders: FolderEntry[],
  pause: Pause,
): Promise<Map<string, Set<string>>> {
  const needed = new Map<string, Set<string>>();
  function need(object: StoredObject): void {
    const places = needed.getOrInsertComputed(objectName(object), () => new Set());
    if (object.at) places.add(object.at);
  }
  const visited = new Set<string>();
  for (const folder of folders) {
    const { listing, at } = folder;
    if (!listing || visited.has(at ?? listing)) continue;
    visited.add(at ?? listing);
    need({ hash: listing, at });
    await pause();
    for (const entry of store.findListing(folder)?.values() ?? []) {
      if (entry.kind === "folder") folders.push(entry);
      if (entry.kind === "file" && entry.hash && !entry.omitted) need(entry);
    }
  }
  return needed;
}

/** Erases the other objects in a pack. */
function thinPack(store: SnapshotStore, path: string, kept: PackRange[]): void {
  const { size } = Deno.statSync(path);
  const keptBytes = kept.reduce((sum, { length }) => sum + length, 0);
  if (keptBytes < size) store.write(path, (copy) => copyWithHoles(store.packs, kept, size, copy));
}

function pathsIn(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}
