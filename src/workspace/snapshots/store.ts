/**
 * The files under the data folder:
 *
 *     objects/packs/NAME          small contents and folder listings
 *     objects/ab/cdef...          other contents, named by their SHA-256. The first release stored everything so.
 *     workspaces/HASH/taken/ID    one line for each time that this snapshot was taken
 *     workspaces/HASH/folders     the stat cache
 *     workspaces/HASH/undoing-*   the steps of an undo that has not finished
 *     drafts/                     files being written
 *
 * Everything is on disk before anything refers to it, so a kill or a power cut at any moment leaves nothing broken.
 */

import { dirname, join } from "node:path";
import { InputError } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import type { Pause } from "../../base/wait.ts";
import { inspect, isSystemError, systemReason, unlessMissing } from "../paths.ts";
import type { FileEntry, FolderEntry, TreeEntry } from "./entry.ts";
import { hashFile, hashOf, makeFolder, readText, syncFolder, writeAll } from "./io.ts";
import { rangeOf, readPacked } from "./pack.ts";
import { stampOf, statOf } from "./stat.ts";

export const CACHE = "folders";

/** A content or a listing: its hash, and its place if it is in a pack. */
export type StoredObject = Pick<FileEntry, "hash" | "at">;

/** The file that holds an object, relative to objects/. */
export function objectName({ hash = "", at }: StoredObject): string {
  return at ? `packs/${rangeOf(at).pack}` : `${hash.slice(0, 2)}/${hash.slice(2)}`;
}

/** A period in which a run was writing, between two snapshots. What changes between spans is the user's. */
export interface WriteSpan {
  before: string;
  after: string;
  /** When the run was killed, if `after` was taken much later. What changed from then on is the user's too. */
  untilMs?: number;
  /** It is a revert, and not a run's work. */
  revert?: "undo" | "redo" | "rewind";
  /** It took back, or brought back, what earlier spans did. It counts only for the paths that they changed. */
  followsUp?: boolean;
  /** No call was under way, only a background command, so the user may have written too. */
  background?: boolean;
}

export interface Snapshot {
  takenMs: number;
  root: FolderEntry;
  /** False if snapshots were turned off, so that contents were only hashed. */
  stored: boolean;
}

export type FolderListing = Map<string, TreeEntry>;

/** A run's snapshot may be two: the workspace's, and that of a git folder outside it. */
export function partsOf(id: string): string[] {
  return id.split("+");
}

export function readTakes(file: string): Snapshot[] {
  return readText(file)?.split("\n").flatMap((line) => parseJson(line) as Snapshot | undefined ?? []) ?? [];
}

/** The line break comes first, so that a torn line cannot spoil the next. */
export function takeLine(snapshot: Snapshot): string {
  return `\n${JSON.stringify(snapshot)}`;
}

export class SnapshotStore {
  /** The folder of this workspace's records. */
  readonly records: string;
  readonly objects: string;
  readonly packs: string;

  constructor(readonly folder: string, root: string) {
    this.records = join(folder, "workspaces", hashOf(root).slice(0, 32));
    this.objects = join(folder, "objects");
    this.packs = join(this.objects, "packs");
  }

  /** The system frees a lock when its process dies. */
  openLock(): Deno.FsFile {
    makeFolder(join(this.folder, "drafts"));
    return Deno.openSync(join(this.folder, "lock"), { create: true, read: true, write: true, mode: 0o600 });
  }

  /** Any number of processes may use the store at once, but never while it is pruned. */
  async use<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      using lock = this.openLock();
      if (!lock.tryLockSync(false)) await lock.lock(false);
      return await work();
    } catch (cause) {
      if (!isSystemError(cause)) throw cause;
      throw new InputError(`Cannot keep snapshots in ${this.folder}: ${systemReason(cause)}.`, { cause });
    }
  }

  saveSnapshot(id: string, snapshot: Snapshot): void {
    const folder = join(this.records, "taken");
    makeFolder(folder);
    using file = Deno.openSync(join(folder, id), { create: true, append: true, mode: 0o600 });
    writeAll(file, new TextEncoder().encode(takeLine(snapshot)));
    file.syncDataSync();
    syncFolder(folder);
  }

  /** Snapshots with one id differ only in their times, so each end of a span is the one nearest to `untilMs`. */
  ends({ before, after, untilMs = Infinity }: WriteSpan): { start: Snapshot; end: Snapshot } {
    const [starts, ends] = [this.#takes(before), this.#takes(after)];
    return {
      start: starts.findLast(({ takenMs }) => takenMs <= untilMs) ?? starts[0]!,
      end: ends.find(({ takenMs }) => takenMs >= untilMs) ?? ends.at(-1)!,
    };
  }

  #takes(id: string): Snapshot[] {
    const takes = /^[0-9a-f]+$/.test(id) ? readTakes(join(this.records, "taken", id)) : [];
    if (takes.length > 0) return takes;
    throw new InputError(
      `Snapshot ${id} is missing. Snapshots are dropped by \`agentcore prune\`, and after snapshots.keep_days.`,
    );
  }

  /** Whether the file of that name in objects/ has at least this size. */
  has(name: string, size: number): boolean {
    return (inspect(`${this.objects}/${name}`)?.size ?? -1) >= size;
  }

  /** Undefined if the object is missing or damaged. */
  read(object: StoredObject): Uint8Array | undefined {
    const bytes = object.at
      ? readPacked(this.packs, rangeOf(object.at))
      : unlessMissing(() => Deno.readFileSync(join(this.objects, objectName(object))));
    return bytes && hashOf(bytes) === object.hash ? bytes : undefined;
  }

  /** Checks an object, writing it to `copy` if given. A bad one is forgotten, so that it is stored again later. */
  async verify(object: StoredObject, pause: Pause, copy?: Deno.FsFile): Promise<boolean> {
    if (object.at) {
      const bytes = this.read(object);
      if (bytes && copy) writeAll(copy, bytes);
      if (bytes) return true;
    } else {
      const path = join(this.objects, objectName(object));
      using file = unlessMissing(() => Deno.openSync(path));
      if (file && await hashFile(file, pause, copy) === object.hash) return true;
      unlessMissing(() => Deno.removeSync(path));
    }
    this.removeRecord(CACHE);
    return false;
  }

  /** Stores a large file, as a clone where the file system can make one. Returns the hash of what was stored. */
  async saveFile(path: string, entry: FileEntry, pause: Pause): Promise<string> {
    if (this.has(objectName(entry), entry.size)) return entry.hash!;
    using draft = this.#draft();
    await Deno.copyFile(path, draft.path);
    Deno.chmodSync(draft.path, 0o600);
    using copy = Deno.openSync(draft.path, { read: true, write: true });
    const unchanged = entry.stamp === stampOf(statOf(Deno.lstatSync(path)));
    const hash = unchanged ? entry.hash! : await hashFile(copy, pause);
    await copy.syncData();
    this.#publish(draft.path, join(this.objects, objectName({ hash })));
    return hash;
  }

  findListing({ listing: hash, at }: Pick<FolderEntry, "listing" | "at">): FolderListing | undefined {
    const bytes = this.read({ hash, at });
    return bytes && new Map(JSON.parse(new TextDecoder().decode(bytes)));
  }

  /** What an entry is known to hold: nothing, unless it is a folder that could be read. */
  children(entry: TreeEntry | undefined): FolderListing {
    if (entry?.kind !== "folder" || !entry.listing) return new Map();
    const listing = this.findListing(entry);
    if (listing) return listing;
    this.removeRecord(CACHE);
    const file = join(this.objects, objectName({ hash: entry.listing, at: entry.at }));
    throw new InputError(`Part of a snapshot is missing or damaged: ${file}.`);
  }

  readRecord<T>(name: string): T | undefined {
    return parseJson(readText(join(this.records, name)) ?? "") as T | undefined;
  }

  writeRecord(name: string, value: unknown): void {
    this.writeText(join(this.records, name), JSON.stringify(value));
  }

  /** It is not synced, since a cache that a power cut has spoilt is only made again. */
  writeCache(value: unknown): void {
    using draft = this.#draft();
    Deno.writeTextFileSync(draft.path, JSON.stringify(value), { mode: 0o600 });
    Deno.renameSync(draft.path, join(this.records, CACHE));
  }

  removeRecord(name: string): void {
    unlessMissing(() => Deno.removeSync(join(this.records, name)));
  }

  writeText(path: string, text: string): void {
    this.write(path, (file) => writeAll(file, new TextEncoder().encode(text)));
  }

  /** The file appears whole, and on disk. */
  write(path: string, fill: (file: Deno.FsFile) => void): void {
    using draft = this.#draft();
    using file = Deno.openSync(draft.path, { createNew: true, write: true, mode: 0o600 });
    fill(file);
    file.syncDataSync();
    this.#publish(draft.path, path);
  }

  /** A draft that was not published is removed, since it may be what has filled the disk. */
  #draft(): { path: string } & Disposable {
    const path = join(this.folder, "drafts", crypto.randomUUID());
    return { path, [Symbol.dispose]: () => void (inspect(path) && Deno.removeSync(path)) };
  }

  #publish(draft: string, path: string): void {
    makeFolder(dirname(path));
    Deno.renameSync(draft, path);
    syncFolder(dirname(path));
  }
}
