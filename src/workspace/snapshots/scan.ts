/** The first half of a snapshot: what is in the workspace and what must be left out, with no file opened. */

import type { SnapshotSettings } from "../../config/settings.ts";
import { InputError } from "../../protocol/errors.ts";
import type { Pause } from "../../protocol/wait.ts";
import { inspect, isMissing, systemReason, unlessMissing } from "../paths.ts";
import { childPath, ROOT } from "./entry.ts";
import { namesIn } from "./io.ts";
import { type CachedNames, type Found, ScannedFolder } from "./scanned_folder.ts";
import { isSettled, stampOf, type Stat, statOf } from "./stat.ts";

export interface Scope {
  root: string;
  home: string;
  settings: SnapshotSettings;
}

const NO_STAT: Stat = { mode: 0, size: 0, mtimeMs: 0, ctimeMs: 0, inode: 0 };
const MB = 2 ** 20;

export function unreadable(error: unknown): string {
  return `it cannot be read: ${systemReason(error as Error)}`;
}

/** Returns the root, and every folder that could be read, parents first. */
export async function scan(
  { root, home, settings }: Scope,
  cached: Map<string, { names: CachedNames }>,
  pause: Pause,
): Promise<{ top: Found; folders: ScannedFolder[] }> {
  const excluded = new Set(settings.exclude.map((name) => name.replace(/\/+$/, "")));
  const maxFileBytes = settings.max_file_mb * MB;
  const tooLarge = `it is larger than snapshots.max_file_mb (${settings.max_file_mb})`;

  function look(folder: string, absolute: string, name: string): Found | undefined {
    let info: Deno.FileInfo;
    try {
      info = Deno.lstatSync(absolute);
    } catch (error) {
      if (error instanceof Deno.errors.PermissionDenied) throw error; // The folder can be listed but not entered.
      if (!isMissing(error)) return other(name, NO_STAT, unreadable(error));
      // Deno replaces such bytes when it lists a folder, and then cannot find the file.
      return name.includes("\ufffd") ? other(name, NO_STAT, "its name is not UTF-8") : undefined;
    }
    const stat = statOf(info);
    if (folder === ROOT && name === ".git") return other(name, stat, "undo never touches your git state");
    if (excluded.size > 0 && excluded.has(name)) return other(name, stat, "it is in snapshots.exclude");
    if (info.isFile) return { name, kind: "file", stat, omitted: stat.size > maxFileBytes ? tooLarge : undefined };
    if (absolute === home) return other(name, stat, "it is agentcore's own data");
    if (info.isDirectory) return { name, kind: "folder", stat };
    if (!info.isSymlink) return other(name, stat, "it is a pipe, socket or device");
    try {
      return { name, kind: "link", stat, target: Deno.readLinkSync(absolute) };
    } catch (error) {
      if (error instanceof Deno.errors.InvalidData) return other(name, stat, "its target is not UTF-8");
      return isMissing(error) ? undefined : other(name, stat, unreadable(error));
    }
  }

  function enter(path: string, stat: Stat): ScannedFolder {
    const absolute = path === ROOT ? root : `${root}/${path}`;
    let names = cached.get(path)?.names;
    if (names?.stamp !== stampOf(stat)) {
      const stamp = isSettled(stat) ? stampOf(stat) : undefined;
      names = { stamp, joined: [...new Set(unlessMissing(() => namesIn(absolute)))].sort().join("/") };
    }
    return new ScannedFolder(path, names, (name) => look(path, `${absolute}/${name}`, name));
  }

  const info = inspect(root);
  if (!info?.isDirectory) throw new InputError(`Cannot take a snapshot of ${root}: there is no such folder.`);
  const top: Found = { name: ROOT, kind: "folder", stat: statOf(info) };
  const folders: ScannedFolder[] = [];
  const queue = [{ path: ROOT, folder: top }];
  for (const { path, folder } of queue) {
    await pause();
    try {
      folder.inside = enter(path, folder.stat);
    } catch (error) {
      folder.omitted = unreadable(error);
      continue;
    }
    folders.push(folder.inside);
    for (const item of folder.inside.notable.values()) {
      if (item.kind === "folder") queue.push({ path: childPath(path, item.name), folder: item });
    }
  }
  applyTotalCap(folders, settings.max_total_mb);
  return { top, folders };
}

function other(name: string, stat: Stat, omitted: string): Found {
  return { name, kind: "other", stat, omitted };
}

/** Past the total, the largest files go first, which keeps as many files as possible. */
function applyTotalCap(folders: ScannedFolder[], totalMb: number): void {
  let excess = folders.reduce((sum, { bytes }) => sum + bytes, 0) - totalMb * MB;
  if (excess <= 0) return;
  const files = folders.flatMap((folder) =>
    folder.items().filter(({ kind, omitted }) => kind === "file" && !omitted).map((item) => ({ folder, item }))
  );
  for (const { folder, item } of files.sort((a, b) => b.item.stat.size - a.item.stat.size)) {
    folder.omit(item, `it does not fit in snapshots.max_total_mb (${totalMb})`);
    excess -= item.stat.size;
    if (excess <= 0) return;
  }
}
