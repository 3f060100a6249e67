/** How much disk space copies may take, and which files get it first. */

import { statfsSync } from "node:fs";

const MAX_RESERVE_BYTES = 256 * 2 ** 20;

/** Folders that a package manager or a compiler fills, and can fill again. */
const DEPENDENCY_FOLDER =
  /(^|\/)(node_modules|bower_components|\.pnpm-store|\.?venv|site-packages|__pycache__|\.tox|vendor|target|Pods|\.gradle)(\/|$)/;

export const NO_ROOM = "the disk has no room for a copy";

/** In the order in which folders are copied. */
export const RANK = { user: 0, history: 1, dependency: 2 };

export function rankOf(folder: string): number {
  if (DEPENDENCY_FOLDER.test(folder)) return RANK.dependency;
  return /(^|\/)\.git(\/|$)/.test(folder) ? RANK.history : RANK.user;
}

/** Within a rank the smallest go first, which keeps as many files as possible. */
export function byPriority(a: { rank: number; size: number }, b: { rank: number; size: number }): number {
  return a.rank - b.rank || a.size - b.size;
}

/** The free space of the folder's disk, less a reserve for the journal and for other programs. */
export function spareBytes(folder: string): number {
  const { bavail, blocks, bsize } = statfsSync(folder);
  return bavail * bsize - Math.min(MAX_RESERVE_BYTES, blocks * bsize / 50);
}

/** A run's copies may take half of the spare space. The other half is for its commands, and for undoing them. */
export class Room {
  #spare = 0;
  #usedByRun = 0;
  #usedNow = 0;

  constructor(private readonly folder: string) {}

  /** Begins a snapshot. */
  measure(): void {
    this.#spare = spareBytes(this.folder);
    this.#usedNow = 0;
  }

  /**
   * A "document" is a small file of the user's. It gets room even when earlier snapshots have used up the run's half.
   * What undo is about to replace is "essential", and may take all the spare space.
   */
  fits(size: number, need: "ordinary" | "document" | "essential" = "ordinary"): boolean {
    if (need === "essential") return size <= this.#spare;
    return 2 * size <= this.#spare - (need === "document" ? this.#usedNow : this.#usedByRun) || size === 0;
  }

  use(size: number): void {
    this.#spare -= size;
    this.#usedByRun += size;
    this.#usedNow += size;
  }

  /** Counts what the disk really lost, which is nothing for a clone or for a content that was stored already. */
  useAtMost(size: number): void {
    this.use(Math.min(size, Math.max(0, this.#spare - spareBytes(this.folder))));
  }
}
