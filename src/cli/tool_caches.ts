/** Keeps the caches of test runners and linters from burying a run's real changes. */
import { toolCacheOf } from "../base/tool_caches.ts";
import type { FileChange } from "../protocol/events.ts";

/** A cache folder is listed once, in place of its files. A move is always listed, since it involves another place. */
export function withCachesFolded(files: FileChange[]): FileChange[] {
  // The slash is for the cache folder's own entry.
  const groups = Map.groupBy(files, ({ path, from }) => (!from && toolCacheOf(`${path}/`)) || path);
  return [...groups].map(([path, group]) => {
    const first = group[0]!;
    return { ...first, path, change: group.every(({ change }) => change === first.change) ? first.change : "modified" };
  });
}

export function withoutCacheDiffs(patch: string): string {
  const isCache = (diff: string): boolean =>
    diff.startsWith("diff --git ") && toolCacheOf(diff.slice(0, diff.indexOf("\n"))) !== undefined &&
    !diff.includes("\nrename from ");
  return patch.split(/(?<=\n)(?=diff --git )/).filter((diff) => !isCache(diff)).join("");
}
