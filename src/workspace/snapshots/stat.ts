/** What a file's times prove. Deno reports ctime in whole seconds, and mtime in milliseconds. */

export interface Stat {
  mode: number;
  size: number;
  mtimeMs: number;
  ctimeMs: number;
  inode: number;
  links: number;
  bornMs?: number;
}

/** File systems take their time from a clock that lags by a tick. */
export const CLOCK_TICK_MS = 20;

export function statOf(info: Deno.FileInfo): Stat {
  return {
    mode: info.mode! & 0o7777,
    size: info.size,
    mtimeMs: info.mtime?.getTime() ?? 0,
    ctimeMs: info.ctime?.getTime() ?? 0,
    inode: info.ino ?? 0,
    links: info.nlink ?? 1,
    bornMs: info.birthtime?.getTime(),
  };
}

/** It holds ctime, which no program can set back. */
export function stampOf(stat: Stat): string {
  return `${stat.size} ${stat.mtimeMs} ${stat.ctimeMs} ${stat.inode}`;
}

/** Whether any change after `nowMs` must alter the stamp. Until then, an edit could hide in the same tick. */
export function isSettled(stat: Stat, nowMs: number): boolean {
  const mayBeFat = stat.mtimeMs % 2000 === 0; // FAT counts in steps of two seconds.
  return nowMs > stat.ctimeMs + (mayBeFat ? 2000 : 1000) + CLOCK_TICK_MS;
}

/** The time of the last change is ctime, made finer by any other time in the same second. */
export function timesOf({ mtimeMs, ctimeMs, bornMs }: Stat): { changedMs: number; bornMs?: number } {
  const finer = (timeMs = 0): number => timeMs < ctimeMs + 1000 ? timeMs : 0;
  return { changedMs: Math.max(ctimeMs, finer(mtimeMs), finer(bornMs)), bornMs };
}
