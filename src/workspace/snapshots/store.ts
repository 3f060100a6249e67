/**
 * The files under the data folder:
 *
 *     objects/ab/cdef...          contents and folder listings, named by their SHA-256
 *     workspaces/HASH/taken/ID    one line for each time that this snapshot was taken
 *     workspaces/HASH/cache       the stat cache
 *     workspaces/HASH/undoing-*   the steps of an undo that has not finished
 *     drafts/                     files being written
 *
 * A file appears by rename, and only after everything that it refers to, so a kill at any moment leaves nothing broken.
 */

import { dirname, join } from "node:path";
import { parseJson } from "../../models/json.ts";
import { closing } from "../../protocol/closing.ts";
import { InputError } from "../../protocol/errors.ts";
import type { Pause } from "../../protocol/wait.ts";
import { inspect, isSystemError, systemReason, unlessMissing } from "../paths.ts";
import type { Span } from "../snapshot_types.ts";
import type { Entry, FolderEntry } from "./entry.ts";
import { CHUNK_BYTES, chunksOf, drain, hashOf } from "./io.ts";

export interface Snapshot {
  takenMs: number;
  root: FolderEntry;
  /** False if snapshots were turned off, so that contents were only hashed. */
  stored: boolean;
}

export type Listing = Map<string, Entry>;

export function readTakes(file: string): Snapshot[] {
  const lines = unlessMissing(() => Deno.readTextFileSync(file))?.split("\n") ?? [];
  return lines.flatMap((line) => parseJson(line) as Snapshot | undefined ?? []);
}

/** The line break comes first, so that a torn line cannot spoil the next. */
export function takeLine(snapshot: Snapshot): string {
  return `\n${JSON.stringify(snapshot)}`;
}

export class Store {
  /** The folder of this workspace's records. */
  readonly records: string;

  constructor(readonly folder: string, root: string) {
    this.records = join(folder, "workspaces", hashOf(root).slice(0, 32));
  }

  /** The system frees a lock when its process dies. */
  openLock(): Deno.FsFile {
    Deno.mkdirSync(join(this.folder, "drafts"), { recursive: true, mode: 0o700 });
    return Deno.openSync(join(this.folder, "lock"), { create: true, read: true, write: true, mode: 0o600 });
  }

  /** Any number of processes may use the store at once, but never while it is pruned. */
  async use<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      return await closing(this.openLock(), async (lock) => {
        await lock.lock(false);
        return await work();
      });
    } catch (cause) {
      if (!isSystemError(cause)) throw cause;
      throw new InputError(`Cannot keep snapshots in ${this.folder}: ${systemReason(cause)}.`, { cause });
    }
  }

  saveSnapshot(id: string, snapshot: Snapshot): void {
    Deno.mkdirSync(join(this.records, "taken"), { recursive: true, mode: 0o700 });
    Deno.writeTextFileSync(join(this.records, "taken", id), takeLine(snapshot), { append: true, mode: 0o600 });
  }

  /** The takes of one id differ only in their times, so each end of a span is the take nearest to `untilMs`. */
  ends({ before, after, untilMs = Infinity }: Span): { start: Snapshot; end: Snapshot } {
    const [starts, ends] = [this.#takes(before), this.#takes(after)];
    return {
      start: starts.findLast(({ takenMs }) => takenMs <= untilMs) ?? starts[0]!,
      end: ends.find(({ takenMs }) => takenMs >= untilMs) ?? ends.at(-1)!,
    };
  }

  #takes(id: string): Snapshot[] {
    const takes = /^[0-9a-f]+$/.test(id) ? readTakes(join(this.records, "taken", id)) : [];
    if (takes.length > 0) return takes;
    throw new InputError(`Snapshot ${id} is missing. Snapshots are dropped after snapshots.keep_days days.`);
  }

  objectPath(hash: string): string {
    return join(this.folder, "objects", hash.slice(0, 2), hash.slice(2));
  }

  has(hash: string, size: number): boolean {
    return inspect(this.objectPath(hash))?.size === size;
  }

  /** Undefined if the object is missing or damaged. */
  read(hash: string): Uint8Array | undefined {
    const bytes = unlessMissing(() => Deno.readFileSync(this.objectPath(hash)));
    return bytes && hashOf(bytes) === hash ? bytes : undefined;
  }

  /** Checks an object, writing it to `copy` if given. A bad one is forgotten, so that a later take stores it anew. */
  async verify(hash: string, pause: Pause, copy?: Deno.FsFile): Promise<boolean> {
    using file = unlessMissing(() => Deno.openSync(this.objectPath(hash)));
    if (file && await drain(chunksOf(file, file.statSync().size), pause, copy) === hash) return true;
    this.removeRecord("cache");
    unlessMissing(() => Deno.removeSync(this.objectPath(hash)));
    return false;
  }

  async saveContent(file: Deno.FsFile, size: number, pause: Pause): Promise<string> {
    const small = size <= CHUNK_BYTES ? [...chunksOf(file, size)] : undefined;
    const known = await drain(small ?? chunksOf(file, size), pause);
    if (this.has(known, size)) return known;
    const draft = this.#draftPath();
    using copy = Deno.openSync(draft, { createNew: true, write: true, mode: 0o600 });
    // Named by what was copied, in case the file changed between the two reads.
    const hash = await drain(small ?? chunksOf(file, size), pause, copy);
    this.#publish(draft, this.objectPath(hash));
    return hash;
  }

  saveListing(listing: Listing): string {
    const bytes = new TextEncoder().encode(JSON.stringify([...listing]));
    const hash = hashOf(bytes);
    if (!this.has(hash, bytes.length)) this.write(this.objectPath(hash), bytes);
    return hash;
  }

  findListing(hash: string): Listing | undefined {
    const bytes = this.read(hash);
    return bytes && new Map(JSON.parse(new TextDecoder().decode(bytes)));
  }

  /** What an entry is known to hold: nothing, unless it is a folder that could be read. */
  children(entry: Entry | undefined): Listing {
    if (entry?.kind !== "folder" || !entry.listing) return new Map();
    const listing = this.findListing(entry.listing);
    if (listing) return listing;
    throw new InputError(`Part of a snapshot is missing or damaged: ${this.objectPath(entry.listing)}.`);
  }

  /** Undefined too for one that a power cut or a full disk left unfinished. */
  readRecord<T>(name: string): T | undefined {
    return parseJson(unlessMissing(() => Deno.readTextFileSync(join(this.records, name))) ?? "") as T | undefined;
  }

  writeRecord(name: string, value: unknown): void {
    this.write(join(this.records, name), new TextEncoder().encode(JSON.stringify(value)));
  }

  removeRecord(name: string): void {
    unlessMissing(() => Deno.removeSync(join(this.records, name)));
  }

  write(path: string, bytes: Uint8Array): void {
    const draft = this.#draftPath();
    Deno.writeFileSync(draft, bytes, { mode: 0o600 });
    this.#publish(draft, path);
  }

  #draftPath(): string {
    return join(this.folder, "drafts", crypto.randomUUID());
  }

  #publish(draft: string, path: string): void {
    Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    Deno.renameSync(draft, path);
  }
}
