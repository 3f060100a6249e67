/** The first half of a snapshot: what is in the workspace and what must be left out, with no file opened. */

import { InputError } from "../../base/errors.ts";
import type { Pause } from "../../base/wait.ts";
import type { SnapshotSettings } from "../../config/settings.ts";
import { inspect, isMissing, systemReason } from "../paths.ts";
import { childPath, ROOT } from "./entry.ts";
import { namesIn } from "./io.ts";
import { byPriority } from "./room.ts";
import { type CachedNames, ScannedFolder, type ScannedItem } from "./scanned_folder.ts";
import { isSettled, stampOf, type Stat, statOf } from "./stat.ts";

export interface Scope {
  root: string;
  home: string;
  settings: SnapshotSettings;
  /** Whether the workspace's own .git is included. */
  git?: boolean;
  /** The root is not a workspace, but the git folder that one belongs to. */
  isRepository?: boolean;
  /** Files that get a copy whatever the caps say, since undo is about to replace them. */
  essential?: Set<string>;
}

export interface Scan {
  top: ScannedItem;
  /** Every folder that could be read, parents first. */
  folders: ScannedFolder[];
}

/** What lets a scan do less. */
export interface ScanHints {
  cache: Map<string, { names: CachedNames }>;
  /** An earlier scan, and the folders with a change in or under them since. The others are taken over from it. */
  since?: { top: ScannedItem; changed: Set<string> };
  /** Called before a folder is read, with the number of names so far. Returns whether the folder is watched. */
  watch?(path: string, seen: number): boolean;
}

export const READ_ONLY_GIT = "the run could not write it";

const NO_STAT: Stat = { mode: 0, size: 0, mtimeMs: 0, ctimeMs: 0, inode: 0, links: 1 };
const MB = 2 ** 20;

export function unreadable(error: unknown): string {
  return `it cannot be read: ${systemReason(error as Error)}`;
}

export async function scan(scope: Scope, hints: ScanHints, pause: Pause): Promise<Scan> {
  const { root, home, settings, git, essential } = scope;
  const excluded = new Set(settings.exclude.map((name) => name.replace(/\/+$/, "")));
  const maxFileBytes = (settings.max_file_mb ?? Infinity) * MB;
  const tooLarge = `it is larger than snapshots.max_file_mb (${settings.max_file_mb})`;

  function look(folder: string, absolute: string, name: string): ScannedItem | undefined {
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
    if (folder === ROOT && name === ".git" && !git) return expendable(name, stat, READ_ONLY_GIT);
    if (excluded.size > 0 && excluded.has(name)) return expendable(name, stat, "it is in snapshots.exclude");
    if (info.isFile) {
      const fits = stat.size <= maxFileBytes || essential?.has(childPath(folder, name));
      return { name, kind: "file", stat, omitted: fits ? undefined : tooLarge };
    }
    if (absolute === home) return expendable(name, stat, "it is agentcore's own data");
    if (info.isDirectory) return { name, kind: "folder", stat };
    if (!info.isSymlink) return expendable(name, stat, "it is a pipe, socket or device");
    try {
      return { name, kind: "link", stat, target: Deno.readLinkSync(absolute) };
    } catch (error) {
      if (error instanceof Deno.errors.InvalidData) return other(name, stat, "its target is not UTF-8");
      return isMissing(error) ? undefined : other(name, stat, unreadable(error));
    }
  }

  let seen = 0;
  function enter(path: string, stat: Stat): ScannedFolder {
    const absolute = path === ROOT ? root : `${root}/${path}`;
    const watched = hints.watch?.(path, seen) ?? false;
    // The folder may have changed after its parent was read and before it was watched.
    if (watched) stat = statOf(Deno.lstatSync(absolute));
    let names = hints.cache.get(path)?.names;
    if (names?.stamp !== stampOf(stat)) {
      const stamp = isSettled(stat, Date.now()) ? stampOf(stat) : undefined;
      names = { stamp, joined: [...new Set(namesIn(absolute))].sort().join("/") };
    }
    const folder = new ScannedFolder(path, names, (name) => look(path, `${absolute}/${name}`, name));
    folder.watched = watched;
    seen += folder.size;
    return folder;
  }

  const info = inspect(root);
  if (!info?.isDirectory) throw new InputError(`Cannot take a snapshot of ${root}: there is no such folder.`);
  const top: ScannedItem = { name: ROOT, kind: "folder", stat: statOf(info) };
  const folders: ScannedFolder[] = [];
  const queue = [{ path: ROOT, item: top, earlier: hints.since?.top }];
  for (const { path, item, earlier } of queue) {
    const known = earlier?.stat.inode === item.stat.inode ? earlier.inside : undefined;
    if (known && !hints.since!.changed.has(path)) item.inside = known;
    else {
      await pause();
      try {
        item.inside = enter(path, item.stat);
      } catch (error) {
        item.omitted = unreadable(error);
        continue;
      }
    }
    folders.push(item.inside);
    for (const inner of item.inside.notable.values()) {
      if (inner.kind !== "folder" || inner.omitted) continue;
      queue.push({ path: childPath(path, inner.name), item: inner, earlier: known?.notable.get(inner.name) });
    }
  }
  const excess = folders.reduce((sum, { bytes }) => sum + bytes, 0) - (settings.max_total_mb ?? Infinity) * MB;
  // Which files fit under the total depends on all the others, so no folder can be taken over.
  if (excess > 0 && hints.since) return scan(scope, { ...hints, since: undefined }, pause);
  if (excess > 0) applyTotalCap(scope, folders, excess);
  return { top, folders };
}

function other(name: string, stat: Stat, omitted: string): ScannedItem {
  return { name, kind: "other", stat, omitted };
}

function expendable(name: string, stat: Stat, omitted: string): ScannedItem {
  return { ...other(name, stat, omitted), expendable: true };
}

function applyTotalCap({ settings, essential }: Scope, folders: ScannedFolder[], excess: number): void {
  const files = folders.flatMap((folder) =>
    folder.items()
      .filter(({ name, kind, omitted }) => kind === "file" && !omitted && !essential?.has(childPath(folder.path, name)))
      .map((item) => ({ folder, item, rank: folder.rank, size: item.stat.size }))
  );
  for (const { folder, item, size } of files.sort(byPriority).reverse()) {
    if (excess <= 0 || size === 0) continue;
    folder.omit(item, `it does not fit in snapshots.max_total_mb (${settings.max_total_mb})`);
    folder.watched = false; // The file may fit once others have gone, which no event here would tell.
    excess -= size;
  }
}
