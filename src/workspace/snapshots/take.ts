import type { Omission } from "../../protocol/approval.ts";
import { pacer } from "../../protocol/wait.ts";
import { inspect, unlessMissing } from "../paths.ts";
import { byPath, childPath, type FolderEntry, identity, ROOT } from "./entry.ts";
import { hashOf } from "./io.ts";
import { type Recorded, Recorder, TURNED_OFF } from "./record.ts";
import { scan, type Scope, unreadable } from "./scan.ts";
import type { Found, ScannedFolder } from "./scanned_folder.ts";
import type { Store } from "./store.ts";

/** The folders of the latest snapshot, by path, the root first. */
export type Cache = [string, Recorded][];

export interface Taken {
  id: string;
  root: FolderEntry;
  omitted: Omission[];
}

export async function take(scope: Scope, store: Store, signal?: AbortSignal): Promise<Taken> {
  const pause = pacer(signal);
  const cache = loadCache(store);
  const { top, folders } = await scan(scope, cache, pause);
  const recorder = new Recorder(scope, store, pause);
  for (const folder of folders.toReversed()) {
    await pause();
    await recorder.record(folder, cache.get(folder.path));
  }
  const root = recorder.describe(top) as FolderEntry;
  const stored = scope.settings.enabled;
  const id = hashOf(JSON.stringify([stored, identity(root)])).slice(0, 32);
  store.saveSnapshot(id, { takenMs: Date.now(), root, stored });

  const fresh: Cache = folders.map((folder) => [folder.path, recorder.recorded.get(folder)!]);
  if (fresh.some(([path, recorded]) => recorded !== cache.get(path))) store.writeRecord("cache", fresh);
  return { id, root, omitted: omissions(scope, top, folders) };
}

export async function survey(scope: Scope, store: Store): Promise<Omission[]> {
  const pause = pacer();
  const { top, folders } = await scan(scope, loadCache(store), pause);
  for (const folder of folders) {
    await pause();
    for (const item of folder.items()) {
      const readableByAll = (item.stat.mode & 0o444) === 0o444;
      if (item.kind !== "file" || item.omitted || readableByAll) continue;
      try {
        unlessMissing(() => Deno.openSync(`${scope.root}/${folder.path}/${item.name}`).close());
      } catch (error) {
        folder.omit(item, unreadable(error));
      }
    }
  }
  return omissions(scope, top, folders);
}

/** A cache vouches for stored objects, so it is worth nothing once someone has deleted them. */
function loadCache(store: Store): Map<string, Recorded> {
  const cache = new Map(store.readRecord<Cache>("cache"));
  const root = cache.get(ROOT);
  return root && inspect(store.objectPath(root.listing)) ? cache : new Map();
}

function omissions({ settings }: Scope, top: Found, folders: ScannedFolder[]): Omission[] {
  const whole = settings.enabled ? top.omitted : TURNED_OFF;
  if (whole) return [{ path: ROOT, reason: whole }];
  const omitted: Omission[] = [];
  for (const { path, notable } of folders) {
    for (const item of notable.values()) {
      if (item.omitted) omitted.push({ path: childPath(path, item.name), reason: item.omitted });
    }
  }
  return omitted.sort(byPath);
}
