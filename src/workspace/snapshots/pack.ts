/**
 * Small objects lie end to end in pack files, because making a file for each takes several times as long as reading it.
 * A pack has no index. Whatever refers to an object holds its place, as "PACK:OFFSET:LENGTH".
 */

import { join } from "node:path";
import { unlessMissing } from "../paths.ts";
import { CHUNK_BYTES, syncFolder, writeAll } from "./io.ts";

export interface PackRange {
  pack: string;
  offset: number;
  length: number;
}

export function rangeOf(place: string): PackRange {
  const [pack = "", offset, length] = place.split(":");
  return { pack, offset: Number(offset), length: Number(length) };
}

/** Undefined if the pack is missing. The bytes of a pack that was cut short end in zeros. */
export function readPacked(folder: string, { pack, offset, length }: PackRange): Uint8Array | undefined {
  using file = unlessMissing(() => Deno.openSync(join(folder, pack)));
  if (!file) return undefined;
  const bytes = new Uint8Array(length);
  file.seekSync(offset, Deno.SeekMode.Start);
  for (let done = 0; done < length;) done += file.readSync(bytes.subarray(done)) ?? length;
  return bytes;
}

/** Appends to one pack, which no other process writes. */
export class PackWriter {
  readonly name = crypto.getRandomValues(new Uint8Array(8)).toHex();
  /** With what has not been written yet. */
  size = 0;
  #committed = 0;
  /** Holds what has not been written yet. */
  #buffer?: Uint8Array;
  #written = 0;
  /** The places of the objects since the last commit, by hash. */
  readonly #places = new Map<string, string>();

  constructor(private readonly folder: string) {}

  /** Returns the object's place, which may be read once it is committed. The bytes are copied. */
  add(hash: string, bytes: Uint8Array): string {
    let place = this.#places.get(hash);
    if (place) return place;
    this.#places.set(hash, place = `${this.name}:${this.size}:${bytes.length}`);
    const buffer = this.#buffer ??= new Uint8Array(CHUNK_BYTES);
    const waiting = this.size - this.#written;
    this.size += bytes.length;
    if (waiting + bytes.length <= buffer.length) buffer.set(bytes, waiting);
    else this.#write([buffer.subarray(0, waiting), bytes], { sync: false });
    return place;
  }

  /** Returns when all that was added is on disk. */
  commit(): void {
    if (this.#places.size === 0) return;
    this.#write([this.#buffer!.subarray(0, this.size - this.#written)], { sync: true });
    if (this.#committed === 0) syncFolder(this.folder);
    this.#committed = this.size;
    this.#places.clear();
  }

  /** Gives back the space of what was not committed. The writer cannot be used again. */
  abandon(): void {
    const path = join(this.folder, this.name);
    unlessMissing(() => this.#committed === 0 ? Deno.removeSync(path) : Deno.truncateSync(path, this.#committed));
  }

  #write(parts: Uint8Array[], { sync }: { sync: boolean }): void {
    using file = Deno.openSync(join(this.folder, this.name), { create: true, write: true, mode: 0o600 });
    file.seekSync(this.#written, Deno.SeekMode.Start);
    for (const part of parts) writeAll(file, part);
    if (sync) file.syncDataSync();
    this.#written = this.size;
  }
}

/** Writes a pack again with holes in place of all but the `kept` objects, so that those keep their places. */
export function copyWithHoles(folder: string, kept: PackRange[], size: number, copy: Deno.FsFile): void {
  const runs: PackRange[] = [];
  for (const range of kept.toSorted((a, b) => a.offset - b.offset)) {
    const last = runs.at(-1);
    if (last && last.offset + last.length === range.offset && last.length < CHUNK_BYTES) last.length += range.length;
    else runs.push({ ...range });
  }
  for (const run of runs) {
    copy.seekSync(run.offset, Deno.SeekMode.Start);
    writeAll(copy, readPacked(folder, run)!);
  }
  copy.truncateSync(size);
}
