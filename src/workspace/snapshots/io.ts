/** Snapshots use synchronous calls, which are several times quicker, and pause now and then to let other work run. */

import { createHash, hash } from "node:crypto";
import { dirname } from "node:path";
import type { Pause } from "../../base/wait.ts";
import { inspect, unlessMissing } from "../paths.ts";

export const CHUNK_BYTES = 2 ** 20;

export function hashOf(data: string | Uint8Array): string {
  return hash("sha256", data);
}

export function writeAll(file: Deno.FsFile, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) done += file.writeSync(bytes.subarray(done));
}

let smallFileBuffer: Uint8Array | undefined;

/** The bytes are valid until the next call. One buffer for all files saves much of the time of a first snapshot. */
export function readSmallFile(path: string, expectedSize: number): Uint8Array {
  const buffer = smallFileBuffer ??= new Uint8Array(CHUNK_BYTES + 1);
  const file = Deno.openSync(path);
  try {
    const length = file.readSync(buffer) ?? 0;
    return length === expectedSize ? buffer.subarray(0, length) : Deno.readFileSync(path);
  } finally {
    file.close();
  }
}

/** Also writes the file to `copy`, if given. It reads up to the present size, so a file that keeps growing still ends. */
export async function hashFile(file: Deno.FsFile, pause: Pause, copy?: Deno.FsFile): Promise<string> {
  const digest = createHash("sha256");
  const buffer = new Uint8Array(CHUNK_BYTES);
  for (let left = file.statSync().size; left > 0;) {
    const length = file.readSync(buffer.subarray(0, left));
    if (length === null) break;
    left -= length;
    digest.update(buffer.subarray(0, length));
    if (copy) writeAll(copy, buffer.subarray(0, length));
    await pause();
  }
  return digest.digest("hex");
}

/** A new name in a folder survives a power cut only after this. */
export function syncFolder(path: string): void {
  using folder = Deno.openSync(path);
  folder.syncSync();
}

/** Makes a private folder and those above it, on disk. */
export function makeFolder(path: string): void {
  const parents: string[] = [];
  for (let folder = path; !inspect(folder); folder = dirname(folder)) parents.push(dirname(folder));
  if (parents.length > 0) Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
  parents.forEach(syncFolder);
}

/** A missing folder has none. */
export function namesIn(folder: string): string[] {
  return unlessMissing(() => Array.from(Deno.readDirSync(folder), ({ name }) => name)) ?? [];
}

export function readText(path: string): string | undefined {
  return unlessMissing(() => Deno.readTextFileSync(path));
}
