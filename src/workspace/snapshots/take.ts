import { dirname } from "node:path";
import { pacer, type Pause } from "../../base/wait.ts";
import type { Omission } from "../../protocol/approval.ts";
import { unlessMissing } from "../paths.ts";
import { byPath, childPath, type FolderEntry, identity, ROOT } from "./entry.ts";
import { hashOf, makeFolder } from "./io.ts";
import { PackWriter } from "./pack.ts";
import { type CopyProgress, describe, record, TURNED_OFF } from "./record.ts";
import { RANK, Room } from "./room.ts";
import { READ_ONLY_GIT, type Scan, scan, type ScanHints, type Scope, unreadable } from "./scan.ts";
import type { RecordedFolder } from "./scanned_folder.ts";
import { CACHE, type SnapshotStore } from "./store.ts";
import { Twins } from "./twins.ts";
import { linksToLock, outsideLinks, type Unprotected, unprotectedIn } from "./unprotected.ts";
import { Watcher } from "./watcher.ts";

/** With fewer names, looking at all of them is as quick as watching. */
const WATCHED_FROM = 50;

/** The folders of a snapshot, by path, the root first. */
export type Cache = [string, RecordedFolder][];

export interface TakeOptions {
  signal?: AbortSignal;
  /** Whether the workspace's own .git is included. */
  git?: boolean;
  /** More snapshots will follow, so changes are followed until `rest` is called. */
  watch?: boolean;
  /** What has changed since the last snapshot is the run's work. */
  byRun?: boolean;
  onProgress?: (progress: CopyProgress) => void;
}

export interface Taken {
  id: string;
  root: FolderEntry;
  omitted: Omission[];
  /** What undo could not put right if it were changed now. */
  unprotected: Unprotected[];
}

interface Latest extends Scan {
  git: boolean;
  id: string;
  cache: Map<string, RecordedFolder>;
}

/** Takes a workspace's snapshots, one at a time, each building on the one before. */
export class Tracker {
  readonly #room: Room;
  readonly #twins: Twins;
  #pack: PackWriter;
  #latest?: Latest;
  #watcher?: Watcher | "unavailable";
  /** The stat cache on disk is older than `#latest`. */
  #unsaved = false;

  constructor(private readonly scope: Scope, private readonly store: SnapshotStore) {
    this.#room = new Room(store.folder);
    this.#twins = new Twins(scope.root, store);
    this.#pack = new PackWriter(store.packs);
  }

  async take(options: TakeOptions): Promise<Taken> {
    try {
      return await this.#take(options);
    } catch (error) {
      this.#pack.abandon();
      this.#forget();
      throw error;
    }
  }

  /** Stops watching, and saves the stat cache for the next process. */
  rest(): void {
    if (this.#watcher !== "unavailable") this.#watcher?.[Symbol.dispose]();
    this.#watcher = undefined;
    this.#twins.release();
    this.#saveCache();
    this.#latest = undefined;
  }

  async #take({ signal, git = false, watch, byRun = false, onProgress }: TakeOptions): Promise<Taken> {
    const { store } = this;
    const scope = { ...this.scope, git };
    const pause = pacer(signal);
    const mayRace = this.#latest !== undefined;
    let cache = this.#latest?.cache ?? new Map(store.readRecord<Cache>(CACHE));
    if (!isStored(store, cache)) {
      this.#forget();
      cache = new Map();
    }
    const latest = this.#latest;
    const found = await this.#scan(scope, { cache, watch: watch ? this.#watch : undefined }, pause);
    makeFolder(store.packs);
    await record(
      { scope, store, pack: this.#pack, room: this.#room, pause, mayRace, onProgress },
      found.folders,
      cache,
    );
    this.#pack.commit();

    const root = describe(found.top) as FolderEntry;
    const stored = scope.settings.enabled;
    const id = hashOf(JSON.stringify([stored, identity(root)])).slice(0, 32);
    if (id !== latest?.id || root.at !== cache.get(ROOT)?.at) {
      store.saveSnapshot(id, { takenMs: Date.now(), root, stored });
    }
    this.#unsaved ||= found.folders.some(({ path, recorded }) => recorded !== cache.get(path));
    this.#latest = { ...found, git, id, cache: new Map(found.folders.map(({ path, recorded }) => [path, recorded!])) };
    if (!latest || !watch) this.#saveCache();
    const links = stored && !scope.isRepository ? outsideLinks(found) : [];
    const locked = linksToLock(links);
    if (watch) await this.#twins.follow({ scan: found, root, links, locked }, byRun);
    return { id, root, omitted: omissions(scope, found), unprotected: stored ? unprotectedIn(found, locked) : [] };
  }

  async #scan(scope: Scope, hints: ScanHints, pause: Pause): Promise<Scan> {
    const latest = this.#latest;
    const changed = this.#watcher instanceof Watcher && this.#watcher.changed();
    if (!latest || !changed || latest.git !== scope.git) return scan(scope, hints, pause);

    // A write through another name of a hard link comes with no event for this one.
    for (const { path, watched, hardLinks, rank } of latest.folders) {
      if (!watched || (hardLinks.length > 0 && rank === RANK.user)) changed.add(path);
    }
    for (const path of changed) changed.add(dirname(path));
    const found = await scan(scope, { ...hints, since: { top: latest.top, changed } }, pause);
    return sameHardLinks(latest, found) ? found : scan(scope, hints, pause);
  }

  readonly #watch = (path: string, seen: number): boolean => {
    const names = (): number => this.#latest?.folders.reduce((sum, { size }) => sum + size, 0) ?? seen;
    if (!this.#watcher && names() >= WATCHED_FROM) this.#watcher = Watcher.open(this.scope.root) ?? "unavailable";
    return this.#watcher instanceof Watcher && this.#watcher.watch(path);
  };

  #saveCache(): void {
    if (this.#unsaved && this.#latest) this.store.writeCache([...this.#latest.cache]);
    this.#unsaved = false;
  }

  #forget(): void {
    this.#latest = undefined;
    this.#pack = new PackWriter(this.store.packs);
  }
}

/** Whether the folders that were read again have the hard links that they had, with the same sizes and times. */
function sameHardLinks(earlier: Scan, later: Scan): boolean {
  function describeLinks({ folders }: Scan, other: Scan): string {
    const linked = new Set(folders.filter(({ hardLinks }) => hardLinks.length > 0));
    const own = linked.size === 0 ? [] : [...linked.difference(new Set(other.folders))];
    return JSON.stringify(own.map(({ hardLinks }) => hardLinks.map(({ stat }) => stat)));
  }
  return describeLinks(earlier, later) === describeLinks(later, earlier);
}

/** The cache spares reading a file only while its copy is there. Otherwise everything is stored again. */
function isStored(store: SnapshotStore, cache: Map<string, RecordedFolder>): boolean {
  const root = cache.get(ROOT);
  const sizes = new Map<string, number>();
  for (const { needs } of cache.values()) {
    for (const name in needs) sizes.set(name, Math.max(sizes.get(name) ?? 0, needs[name]!));
  }
  // Pruning erases a snapshot's root listing before, or with, anything else that only this snapshot holds.
  return root !== undefined && sizes.entries().every(([name, size]) => store.has(name, size)) &&
    store.read({ hash: root.listing, at: root.at }) !== undefined;
}

/** What a snapshot would leave out, if the disk has room. */
export async function findOmissions(scope: Scope, store: SnapshotStore): Promise<Omission[]> {
  const pause = pacer();
  const found = await scan(scope, { cache: new Map(store.readRecord<Cache>(CACHE)) }, pause);
  for (const folder of found.folders) {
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
  return omissions(scope, found);
}

/** The workspace's .git is not listed: it is either read-only or included. */
function omissions({ settings }: Scope, { top, folders }: Scan): Omission[] {
  const whole = settings.enabled ? top.omitted : TURNED_OFF;
  if (whole) return [{ path: ROOT, reason: whole }];
  const found: Omission[] = [];
  for (const { path, notable } of folders) {
    for (const { name, omitted } of notable.values()) {
      if (omitted && omitted !== READ_ONLY_GIT) found.push({ path: childPath(path, name), reason: omitted });
    }
  }
  return found.sort(byPath);
}
