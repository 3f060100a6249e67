/** What takes the space in the home folder. */
import { join } from "node:path";
import { formatBytes } from "../base/bytes.ts";
import { DATABASE_FILE } from "../store/database.ts";
import { REPLACED } from "./format.ts";

const PARTS = new Map([
  ["snapshots", "snapshots for undo"],
  ["runs", "outputs, attachments and packages"],
  ["outputs", "outputs, attachments and packages"],
  ["workspaces", "scratch folders"],
  ["agents", "agents"],
  ["evals", "evals"],
  ["logs", "logs"],
  [REPLACED, `what a restore replaced (delete ${REPLACED}/ yourself)`],
]);

/** Yields a path and all that is under it. It follows no link, and passes over what cannot be read. */
export function* walk(path: string): Generator<Deno.FileInfo> {
  try {
    const info = Deno.lstatSync(path);
    yield info;
    if (info.isDirectory) { for (const { name } of Deno.readDirSync(path)) yield* walk(join(path, name)); }
  } catch {
    // It has just been deleted, or a run has made it unreadable.
  }
}

/** The space on disk. A file with several names counts once, also over calls that share `seen`. */
export function bytesOf(path: string, seen = new Set<number | null>()): number {
  let bytes = 0;
  for (const { isFile, size, blocks, nlink, ino } of walk(path)) {
    if (!isFile || seen.has(ino)) continue;
    if (nlink! > 1) seen.add(ino);
    // A pruned pack of snapshots has holes.
    bytes += Math.min(size, (blocks ?? Infinity) * 512);
  }
  return bytes;
}

/** The total, then the parts, largest first. */
export function describeUsage(home: string): string {
  const seen = new Set<number | null>();
  const parts = new Map<string, number>();
  for (const { name } of Deno.readDirSync(home)) {
    const part = name.startsWith(DATABASE_FILE) ? "database" : PARTS.get(name) ?? "other";
    parts.set(part, (parts.get(part) ?? 0) + bytesOf(join(home, name), seen));
  }
  const sizes = [...parts].filter(([, bytes]) => bytes > 0).sort((a, b) => b[1] - a[1]);
  const total = sizes.reduce((sum, [, bytes]) => sum + bytes, 0);
  return `${formatBytes(total)}: ${sizes.map(([part, bytes]) => `${part} ${formatBytes(bytes)}`).join("; ")}`;
}
