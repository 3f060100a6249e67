/**
 * A run may write through a hard link and then remove it. Undo then has no name for the twin outside the workspace.
 * So the links that the sandbox does not protect are held open, and a twin is restored as soon as its link is gone.
 */

import { closeSync, fchmodSync, fstatSync, openSync } from "node:fs";
import { pacer } from "../../base/wait.ts";
import { childPath, type FolderEntry } from "./entry.ts";
import { Tree } from "./restore_plan.ts";
import type { Scan } from "./scan.ts";
import { CLOCK_TICK_MS, type Stat } from "./stat.ts";
import type { SnapshotStore } from "./store.ts";
import type { OutsideLink } from "./unprotected.ts";
import { isLocalToLinux } from "./watcher.ts";

interface Held {
  descriptor: number;
  /** As the latest snapshot saw it. */
  stat: Stat;
  /** Where its copy is, from before the run wrote to it. */
  original: { root: FolderEntry; path: string; stat: Stat };
}

/** A snapshot that has just been taken. */
interface Seen {
  scan: Scan;
  root: FolderEntry;
  links: OutsideLink[];
  /** A write to one of these is the user's, or was allowed by them. */
  locked: OutsideLink[];
}

/** How many more files this process may hold open for twins. Half of its limit is left for everything else. */
let spareDescriptors: number | undefined;

export class Twins {
  readonly #held = new Map<number, Held>();
  #seenMs = 0;

  constructor(private readonly workspace: string, private readonly store: SnapshotStore) {}

  /** `byRun` says whose the changes since the last snapshot are. */
  async follow({ scan, root, links, locked }: Seen, byRun: boolean): Promise<void> {
    if (links.length + this.#held.size === 0 || !isLocalToLinux(this.workspace)) return;
    const pause = pacer();
    const gone = new Map(this.#held);
    for (const link of links) {
      const { folder, name, stat } = link;
      gone.delete(stat.inode);
      const held = this.#held.get(stat.inode);
      if (!held && locked.includes(link)) continue;
      if (held && (byRun || isSame(held.stat, stat))) {
        held.stat = stat;
        continue;
      }
      const path = childPath(folder.path, name);
      const descriptor = held?.descriptor ?? this.#open(path, stat);
      if (descriptor !== undefined) this.#held.set(stat.inode, { descriptor, stat, original: { root, path, stat } });
      await pause();
    }
    // A link whose twin was removed is still in the workspace, and is the run's to change.
    const inside = gone.size > 0 ? inodesIn(scan) : undefined;
    for (const [inode, held] of gone) {
      if (byRun && !inside!.has(inode)) await this.#restore(held);
      this.#close(inode);
    }
    this.#seenMs = Date.now();
  }

  release(): void {
    for (const inode of this.#held.keys()) this.#close(inode);
  }

  async #restore({ descriptor, stat, original }: Held): Promise<void> {
    const info = fstatSync(descriptor);
    const now = { size: info.size, mtimeMs: Math.floor(info.mtimeMs), mode: info.mode & 0o7777 };
    if (info.nlink === 0 || isSame(now, original.stat)) return;
    // No event tells of a write through the twin, which is the user's if it came before this call.
    if (!isSame(now, stat) && now.mtimeMs < this.#seenMs - CLOCK_TICK_MS) return;
    const copy = new Tree(this.store, original.root).at(original.path);
    if (copy?.kind !== "file" || copy.omitted || !await this.store.verify(copy, pacer())) return;
    if ((now.mode & 0o200) === 0) fchmodSync(descriptor, now.mode | 0o200);
    using file = Deno.openSync(`/proc/self/fd/${descriptor}`, { write: true, truncate: true });
    await this.store.verify(copy, pacer(), file);
    if ((now.mode | 0o200) !== copy.mode) fchmodSync(descriptor, copy.mode);
  }

  /** Only for reading: a program that is open for writing cannot be started. */
  #open(path: string, { inode }: Stat): number | undefined {
    spareDescriptors ??= Number(/^Max open files +(\d+)/m.exec(Deno.readTextFileSync("/proc/self/limits"))![1]) / 2;
    if (spareDescriptors < 1) return;
    // The bundle loads node:fs on first use, which works only for functions.
    const { constants } = process.getBuiltinModule("node:fs");
    let descriptor: number;
    try {
      descriptor = openSync(`${this.workspace}/${path}`, constants.O_NOFOLLOW | constants.O_NONBLOCK);
    } catch {
      return; // It has gone since the scan, or cannot be read and so has no copy.
    }
    if (fstatSync(descriptor).ino !== inode) return void closeSync(descriptor);
    spareDescriptors--;
    return descriptor;
  }

  #close(inode: number): void {
    closeSync(this.#held.get(inode)!.descriptor);
    this.#held.delete(inode);
    spareDescriptors!++;
  }
}

function inodesIn({ folders }: Scan): Set<number> {
  return new Set(folders.flatMap((folder) => folder.items().map(({ stat }) => stat.inode)));
}

function isSame(a: Pick<Stat, "size" | "mtimeMs" | "mode">, b: Stat): boolean {
  return a.size === b.size && a.mtimeMs === b.mtimeMs && a.mode === b.mode;
}
