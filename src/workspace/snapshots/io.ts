/** Snapshots use synchronous calls, which are several times quicker, and pause now and then to let other work run. */

import { createHash } from "node:crypto";
import type { Pause } from "../../protocol/wait.ts";

export const CHUNK_BYTES = 2 ** 20;

export function hashOf(...parts: (string | Uint8Array)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest("hex");
}

/** The first `size` bytes of a file, so that one which keeps growing still ends. */
export function* chunksOf(file: Deno.FsFile, size: number): Generator<Uint8Array> {
  file.seekSync(0, Deno.SeekMode.Start);
  for (let left = size; left > 0;) {
    const chunk = new Uint8Array(Math.min(left, CHUNK_BYTES));
    const length = file.readSync(chunk);
    if (length === null) return;
    left -= length;
    yield chunk.subarray(0, length);
  }
}

/** Hashes the chunks, and writes them to `copy` if given. */
export async function drain(chunks: Iterable<Uint8Array>, pause: Pause, copy?: Deno.FsFile): Promise<string> {
  const hash = createHash("sha256");
  for (const chunk of chunks) {
    hash.update(chunk);
    for (let done = 0; copy && done < chunk.length;) done += copy.writeSync(chunk.subarray(done));
    await pause();
  }
  return hash.digest("hex");
}

export function namesIn(folder: string): string[] {
  return Array.from(Deno.readDirSync(folder), ({ name }) => name);
}
