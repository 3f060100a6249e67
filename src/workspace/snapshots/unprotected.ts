/** The paths that a run must be kept from changing, because undo could not put the change right. */

import type { Omission } from "../../protocol/approval.ts";
import { byPath, childPath, ROOT } from "./entry.ts";
import { RANK } from "./room.ts";
import type { Scan } from "./scan.ts";
import type { ScannedFolder } from "./scanned_folder.ts";
import type { Stat } from "./stat.ts";

/** Each one costs the sandbox a mount. With more, they stay writable, and undo restores the twins too. */
const MAX_HARD_LINKS = 50;

export interface Unprotected extends Omission {
  /**
   * It needs less protection from a file tool, which replaces just the file that it names. A hard link is in danger
   * only from "writes" into it, and a folder only from the loss of "contents" that no such tool can name.
   */
  fromCommands?: "writes" | "contents";
}

export interface OutsideLink {
  folder: ScannedFolder;
  name: string;
  stat: Stat;
}

export function unprotectedIn({ top, folders }: Scan, lockedLinks: OutsideLink[]): Unprotected[] {
  if (top.omitted) return [{ path: ROOT, reason: top.omitted }];
  const found = new Map<string, Unprotected>(lockedLinks.map(lockedLink).map((link) => [link.path, link]));
  for (const folder of folders) {
    for (const { name, kind, omitted, expendable } of folder.notable.values()) {
      if (!omitted || expendable) continue;
      // A link, or a name that cannot be spelt, can be protected only with its folder.
      const one: Unprotected = kind === "other"
        ? { path: folder.path, reason: `${name} in it has no copy: ${omitted}`, fromCommands: "contents" }
        : { path: childPath(folder.path, name), reason: omitted };
      found.set(one.path, one);
    }
  }
  return [...found.values()].sort(byPath);
}

/** The hard links with a twin outside the workspace. */
export function outsideLinks({ folders }: Scan): OutsideLink[] {
  const links = folders.flatMap((folder) => folder.hardLinks.map(({ name, stat }) => ({ folder, name, stat })));
  const names = new Map<number, number>();
  for (const { stat } of links) names.set(stat.inode, (names.get(stat.inode) ?? 0) + 1);
  return links.filter(({ stat }) => names.get(stat.inode)! < stat.links);
}

/** Those in dependency folders are left out, since a package manager must be able to remove them. */
export function linksToLock(links: OutsideLink[]): OutsideLink[] {
  const own = links.filter(({ folder }) => folder.rank === RANK.user);
  return own.length <= MAX_HARD_LINKS ? own : [];
}

function lockedLink({ folder, name }: OutsideLink): Unprotected {
  const reason = "it is a hard link to a file outside the workspace";
  return { path: childPath(folder.path, name), reason, fromCommands: "writes" };
}
