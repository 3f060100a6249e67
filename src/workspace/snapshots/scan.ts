/** The first half of a snapshot: what is in the workspace and what must be left out, with no file opened. */

import type { SnapshotSettings } from "../../config/settings.ts";
import { InputError } from "../../protocol/errors.ts";
import { inspect, isMissing, systemReason } from "../paths.ts";
import { childPath, type Entry, ROOT } from "./entry.ts";
import { namesIn, type Pause } from "./io.ts";
import { isSettled, stampOf, type Stat, statOf } from "./stat.ts";

export interface Scope {
  root: string;
  home: string;
  settings: SnapshotSettings;
}

export interface Found {
  name: string;
  kind: Entry["kind"];
  stat: Stat;
  omitted?: string;
  /** Of a link. */
  target?: string;
  /** Of a folder that could be read. */
  inside?: Inside;
}

export interface Inside {
  path: string;
  items: Found[];
  names: CachedNames;
}

export interface CachedNames {
  /** Sorted, and joined by the one character that no name holds: "/". */
  joined: string;
  /** While the folder has this stamp, it has these names. */
  stamp?: string;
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
): Promise<{ top: Found; folders: Inside[] }> {
  const excluded = new Set(settings.exclude.map((name) => name.replace(/\/+$/, "")));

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
    if (excluded.has(name)) return other(name, stat, "it is in snapshots.exclude");
    if (info.isFile) return { name, kind: "file", stat };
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

  function enter(path: string, stat: Stat): Inside {
    const absolute = path === ROOT ? root : `${root}/${path}`;
    let names = cached.get(path)?.names;
    if (names?.stamp !== stampOf(stat)) {
      const stamp = isSettled(stat) ? stampOf(stat) : undefined;
      names = { stamp, joined: [...new Set(namesIn(absolute))].sort().join("/") };
    }
    const items = [];
    for (const name of names.joined ? names.joined.split("/") : []) {
      const found = look(path, `${absolute}/${name}`, name);
      if (found) items.push(found);
    }
    return { path, items, names };
  }

  const info = inspect(root);
  if (!info?.isDirectory) throw new InputError(`Cannot take a snapshot of ${root}: there is no such folder.`);
  const top: Found = { name: ROOT, kind: "folder", stat: statOf(info) };
  const folders: Inside[] = [];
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
    for (const item of folder.inside.items) {
      if (item.kind === "folder") queue.push({ path: childPath(path, item.name), folder: item });
    }
  }
  applyCaps(folders, settings);
  return { top, folders };
}

function other(name: string, stat: Stat, omitted: string): Found {
  return { name, kind: "other", stat, omitted };
}

/** Past the total, the largest files go first, which keeps as many files as possible. */
function applyCaps(folders: Inside[], { max_file_mb, max_total_mb }: SnapshotSettings): void {
  const kept: Found[] = [];
  let excess = -max_total_mb * MB;
  for (const { items } of folders) {
    for (const item of items) {
      if (item.kind !== "file") continue;
      if (item.stat.size > max_file_mb * MB) {
        item.omitted = `it is larger than snapshots.max_file_mb (${max_file_mb})`;
      } else {
        kept.push(item);
        excess += item.stat.size;
      }
    }
  }
  if (excess <= 0) return;
  for (const item of kept.sort((a, b) => b.stat.size - a.stat.size)) {
    item.omitted = `it does not fit in snapshots.max_total_mb (${max_total_mb})`;
    excess -= item.stat.size;
    if (excess <= 0) return;
  }
}
