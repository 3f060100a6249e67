/** Decides what a revert will do, before anything is touched. */

import { basename, dirname } from "node:path";
import type { Omission } from "../../protocol/approval.ts";
import type { NetEdit } from "./compare.ts";
import { byPath, childPath, type FolderEntry, ROOT, sameContent, sameState, type TreeEntry } from "./entry.ts";
import type { FolderListing, SnapshotStore } from "./store.ts";

/** Turns what is at a path `now` into what is `wanted`. Undefined is nothing there. */
export interface Step {
  path: string;
  now?: TreeEntry;
  wanted?: TreeEntry;
}

export interface RestorePlan {
  /** A folder comes before what it holds. */
  steps: Step[];
  /** Where the steps would overwrite the user's work. */
  conflicts: string[];
  unrestorable: Omission[];
}

/** Looks up paths in one snapshot. */
export class Tree {
  #listings = new Map<string, FolderListing>();

  constructor(private store: SnapshotStore, private root: FolderEntry) {}

  at(path: string): TreeEntry | undefined {
    return path === ROOT ? this.root : this.children(dirname(path)).get(basename(path));
  }

  children(path: string): FolderListing {
    return this.#listings.getOrInsertComputed(path, () => this.store.children(this.at(path)));
  }
}

/** `earlier` is the workspace before the edits, which has the modes of folders that must be made again. */
export function planRestore(history: NetEdit[], current: Tree, earlier?: Tree): RestorePlan {
  const steps = new Map<string, Step>();
  const conflicts = new Set<string>();
  const unrestorable: Omission[] = [];
  const outcome = (path: string): TreeEntry | undefined => steps.has(path) ? steps.get(path)!.wanted : current.at(path);

  /** Makes sure that there will be a real folder at `path`. Returns the reason if there cannot be. */
  function provideFolder(path: string): string | undefined {
    const now = current.at(path);
    if (now?.omitted && (now.kind !== "file" || !steps.has(path))) return `${path} is in the way: ${now.omitted}`;
    if (now?.kind === "folder" || outcome(path)?.kind === "folder") return;
    if (steps.get(path)?.wanted) return `${path} was not a folder before`;
    const reason = provideFolder(dirname(path));
    if (reason) return reason;
    const old = earlier?.at(path);
    steps.set(path, {
      path,
      now,
      wanted: old?.kind === "folder" ? old : { kind: "folder", mode: 0o755, changedMs: 0 },
    });
    conflicts.add(path);
  }

  for (const { path, from: wanted, to, stretches } of history) {
    const now = current.at(path);
    if (sameState(now, wanted)) continue;
    const reason = obstacle(now, wanted) ?? (wanted && path !== ROOT ? provideFolder(dirname(path)) : undefined);
    if (reason) {
      unrestorable.push({ path, reason });
      continue;
    }
    steps.set(path, { path, now, wanted });
    if (stretches.length > 1 || !sameState(now, to)) conflicts.add(path);
    const unseen = [now, wanted].find((entry) => entry?.kind === "folder" && entry.omitted);
    if (unseen) unrestorable.push({ path, reason: `changes inside it were not seen: ${unseen.omitted}` });
  }

  // A folder goes only if nothing stays in it. Inner folders are decided first.
  const filled = new Set<string>();
  for (const { path, now, wanted } of [...steps.values()].sort(byPath).reverse()) {
    if (now?.kind === "folder" && wanted?.kind !== "folder") {
      const stays = (name: string): boolean => outcome(childPath(path, name)) !== undefined;
      if (now.omitted || filled.has(path) || current.children(path).keys().some(stays)) {
        steps.delete(path);
        conflicts.delete(path);
        if (wanted) unrestorable.push({ path, reason: "a folder is there now, and it holds files that must stay" });
      }
    }
    if (outcome(path)) filled.add(dirname(path));
  }

  // A read-only folder is opened for the time being, which takes a step of its own.
  for (const path of new Set(Array.from(steps.keys(), dirname))) {
    const now = current.at(path);
    if (!steps.has(path) && now?.kind === "folder" && isClosed(now)) steps.set(path, { path, now, wanted: now });
  }
  return { steps: [...steps.values()].sort(byPath), conflicts: [...conflicts].sort(), unrestorable };
}

export function isClosed(folder: FolderEntry): boolean {
  return (folder.mode & 0o700) !== 0o700;
}

/** Whether a step needs no stored content, though one side has none. */
export function changesOnlyMode(now: TreeEntry | undefined, wanted: TreeEntry | undefined): boolean {
  return now?.kind === "file" && wanted?.kind === "file" && Boolean(now.omitted || wanted.omitted) &&
    sameContent(now, wanted);
}

/** An inode's number may be used again for another file, which then has another time of birth. */
export function isSameHardLink(a: TreeEntry | undefined, b: TreeEntry | undefined): boolean {
  return a?.kind === "file" && b?.kind === "file" && a.inode !== undefined && a.inode === b.inode &&
    a.bornMs === b.bornMs;
}

function obstacle(now: TreeEntry | undefined, wanted: TreeEntry | undefined): string | undefined {
  if (changesOnlyMode(now, wanted)) return;
  if (wanted?.omitted && wanted.kind !== "folder") return `no copy was kept: ${wanted.omitted}`;
  if (now?.omitted && now.kind !== "folder") return `left as it is, since no copy of it can be kept: ${now.omitted}`;
}
