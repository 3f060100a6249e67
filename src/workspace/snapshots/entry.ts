/** A snapshot is a tree of entries. Each folder's listing is stored by its hash, so snapshots share what is unchanged. */

interface Base {
  /** When it last changed in any way. This may be early by up to a second, but is never late. */
  changedMs: number;
  /** When it was created, where the file system records that. */
  bornMs?: number;
  /** Why its content is not stored. */
  omitted?: string;
}

export interface FileEntry extends Base {
  kind: "file";
  mode: number;
  size: number;
  mtimeMs: number;
  /** Absent if the file was not read. */
  hash?: string;
  /** While the file has this stamp, it has this hash. */
  stamp?: string;
  /** Its place in a pack. Absent if its copy is a file of its own. */
  at?: string;
  /** Set only for a hard link. */
  inode?: number;
}

export interface FolderEntry extends Base {
  kind: "folder";
  mode: number;
  /** The hash of its stored listing, which holds times too. Absent if it could not be read. */
  listing?: string;
  /** The listing's place in a pack. */
  at?: string;
  /** The hash of what it holds, times aside. */
  digest?: string;
  empty?: true;
}

export interface LinkEntry extends Base {
  kind: "link";
  target: string;
}

/** Something that snapshots do not look into. Only its presence is known. */
export interface OtherEntry extends Base {
  kind: "other";
  omitted: string;
}

export type TreeEntry = FileEntry | FolderEntry | LinkEntry | OtherEntry;

export const ROOT = ".";

export function childPath(folder: string, name: string): string {
  return folder === ROOT ? name : `${folder}/${name}`;
}

/** Whether `path` is `folder` or lies under it. */
export function isUnder(path: string, folder: string): boolean {
  return folder === ROOT || path === folder || path.startsWith(`${folder}/`);
}

/** Sorts a folder before what it holds. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return Number(b.path === ROOT) - Number(a.path === ROOT) || Number(a.path > b.path) - Number(a.path < b.path);
}

/** A file that was not read is compared by its size and time. */
export function sameContent(a: FileEntry, b: FileEntry): boolean {
  return a.hash && b.hash ? a.hash === b.hash : a.size === b.size && a.mtimeMs === b.mtimeMs;
}

/** Whether two states of a path are the same, leaving aside what a folder holds. Undefined is nothing there. */
export function sameState(a: TreeEntry | undefined, b: TreeEntry | undefined): boolean {
  if (a?.kind === "file" && b?.kind === "file") return a.mode === b.mode && sameContent(a, b);
  if (a?.kind === "folder" && b?.kind === "folder") return a.mode === b.mode;
  if (a?.kind === "link" && b?.kind === "link") return a.target === b.target;
  return a?.kind === b?.kind;
}

/** What an entry adds to a snapshot's id. */
export function identity(entry: TreeEntry): unknown[] {
  switch (entry.kind) {
    case "file":
      return [entry.kind, entry.mode, entry.hash ?? [entry.size, entry.mtimeMs]];
    case "folder":
      return [entry.kind, entry.mode, entry.digest];
    case "link":
      return [entry.kind, entry.target];
    case "other":
      return [entry.kind];
  }
}
