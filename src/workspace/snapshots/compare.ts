/** What changed in one span, and whether the run did it. */

import type { Span } from "../snapshot_types.ts";
import { childPath, type Entry, ROOT, sameState } from "./entry.ts";
import type { Store } from "./store.ts";

export interface Edit {
  path: string;
  from?: Entry;
  to?: Entry;
  /** A deletion that was probably made after the run was killed. */
  doubtful?: boolean;
}

/** The run's edits, a folder before what it holds. */
export function editsIn(store: Store, { before, after, untilMs = Infinity }: Span): Edit[] {
  const isLate = (entry: Entry): boolean => entry.changedMs > untilMs;

  function compare(path: string, from: Entry | undefined, to: Entry | undefined, doubtful: boolean): Edit[] {
    const inner = compareChildren(path, from, to, doubtful);
    if (sameState(from, to)) return inner;
    if (!to) return [{ path, from, doubtful }, ...inner];
    // A folder that the run filled is the run's, although adding to it later moves its time.
    const madeByRun = from?.kind !== "folder" && inner.some((edit) => edit.to);
    if (!isLate(to) || madeByRun) return [{ path, from, to }, ...inner];
    return to.kind === "folder" ? inner : [];
  }

  function compareChildren(path: string, from: Entry | undefined, to: Entry | undefined, doubtful: boolean): Edit[] {
    if (from?.kind === "folder" && to?.kind === "folder") {
      if (from.digest === to.digest || !from.listing || !to.listing) return [];
    }
    const [old, now] = [store.children(from), store.children(to)];
    // A deletion leaves no time but its folder's. If that is late, and no late arrival explains it, a deletion does.
    const lateDeletion = to ? isLate(to) && !now.values().some(isLate) : doubtful;
    return [...new Set([...old.keys(), ...now.keys()])].flatMap((name) =>
      compare(childPath(path, name), old.get(name), now.get(name), lateDeletion)
    );
  }

  return compare(ROOT, store.snapshot(before).root, store.snapshot(after, untilMs).root, false);
}
