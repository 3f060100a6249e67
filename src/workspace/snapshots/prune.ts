import { join } from "node:path";
import { parseJson } from "../../models/json.ts";
import { closing } from "../../protocol/closing.ts";
import { DAY_MS } from "../../protocol/time.ts";
import { pacer, type Pause } from "../../protocol/wait.ts";
import { unlessMissing } from "../paths.ts";
import { ROOT } from "./entry.ts";
import { namesIn } from "./io.ts";
import { INTENT_PREFIX } from "./revert.ts";
import { readTakes, type Store, takeLine } from "./store.ts";
import type { Cache } from "./take.ts";

/** Records go before the objects that they refer to, so a kill in between leaves only spare objects. */
export async function prune(store: Store, keepDays: number, nowMs: number): Promise<void> {
  const marker = join(store.folder, "pruned");
  if (Math.abs(nowMs - Number(readText(marker) ?? -Infinity)) < DAY_MS) return;
  await closing(store.openLock(), async (lock) => {
    // If it is in use, the next call tries again.
    if (await lock.tryLock(true)) await dropExpired(store, marker, keepDays, nowMs);
  });
}

async function dropExpired(store: Store, marker: string, keepDays: number, nowMs: number): Promise<void> {
  const pause = pacer();
  const oldestMs = nowMs - Math.max(keepDays, 1) * DAY_MS; // A run under way needs its first snapshot.
  const roots: string[] = [];
  for (const records of pathsIn(join(store.folder, "workspaces"))) {
    await pause();
    roots.push(...dropOldRecords(store, records, oldestMs));
  }
  const needed = await reachable(store, roots, pause);
  const objects = join(store.folder, "objects");
  for (const prefix of unlessMissing(() => namesIn(objects)) ?? []) {
    for (const rest of unlessMissing(() => namesIn(join(objects, prefix))) ?? []) {
      await pause();
      if (!needed.has(prefix + rest)) Deno.removeSync(store.objectPath(prefix + rest));
    }
  }
  for (const draft of pathsIn(join(store.folder, "drafts"))) Deno.removeSync(draft);
  store.write(marker, new TextEncoder().encode(String(nowMs)));
}

/** Returns the root listings of the workspace's remaining snapshots. */
function dropOldRecords(store: Store, records: string, oldestMs: number): Set<string> {
  const roots = new Set<string>();
  for (const file of pathsIn(join(records, "taken"))) {
    const takes = readTakes(file);
    const kept = takes.filter(({ takenMs }) => takenMs >= oldestMs);
    if (kept.length === 0) Deno.removeSync(file);
    else if (kept.length < takes.length) store.write(file, new TextEncoder().encode(kept.map(takeLine).join("")));
    for (const { root } of kept) if (root.listing) roots.add(root.listing);
  }
  const cachedRoot = new Map(parseJson(readText(join(records, "cache")) ?? "") as Cache | undefined).get(ROOT);
  for (const name of unlessMissing(() => namesIn(records)) ?? []) {
    const path = join(records, name);
    const stale = name.startsWith(INTENT_PREFIX)
      ? Deno.statSync(path).mtime!.getTime() < oldestMs
      : name === "cache" && !roots.has(cachedRoot?.listing ?? "");
    if (stale) Deno.removeSync(path);
  }
  if (pathsIn(join(records, "taken")).length === 0) Deno.removeSync(records, { recursive: true });
  return roots;
}

async function reachable(store: Store, roots: string[], pause: Pause): Promise<Set<string>> {
  // Kept apart, since a file may hold the very bytes of a listing.
  const listings = new Set(roots);
  const contents = new Set<string>();
  for (const hash of listings) {
    await pause();
    for (const entry of store.findListing(hash)?.values() ?? []) {
      if (entry.kind === "folder" && entry.listing) listings.add(entry.listing);
      if (entry.kind === "file" && entry.hash && !entry.omitted) contents.add(entry.hash);
    }
  }
  return contents.union(listings);
}

function pathsIn(folder: string): string[] {
  return (unlessMissing(() => namesIn(folder)) ?? []).map((name) => join(folder, name));
}

function readText(path: string): string | undefined {
  return unlessMissing(() => Deno.readTextFileSync(path));
}
