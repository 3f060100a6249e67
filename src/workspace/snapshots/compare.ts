/** What changed in one span, and whether the run did it. */

import type { Span } from "../snapshot_types.ts";
import { childPath, type Entry, ROOT, sameState } from "./entry.ts";
import { CLOCK_TICK_MS } from "./stat.ts";
import type { Store } from "./store.ts";

export interface Edit {
  path: string;
  from?: Entry;
  to?: Entry;
  /** A deletion that was probably made after the run was killed. */
  doubtful?: boolean;
}

/** The run's edits, a folder before what it holds. */
export function editsIn(store: Store, span: Span): Edit[] {
  const { start, end } = store.ends(span);
  const { untilMs = Infinity } = span;
  const isLate = (entry: Entry): boolean => entry.changedMs > untilMs;
  const bornInSpan = ({ bornMs = Infinity }: Entry): boolean =>
    bornMs >= start.takenMs - CLOCK_TICK_MS && bornMs <= untilMs;

  function compare(path: string, from: Entry | undefined, to: Entry | undefined, doubtful: boolean): Edit[] {
    const inner = (): Edit[] => compareChildren(path, from, to, doubtful);
    if (sameState(from, to)) return inner();
    if (!to) return [{ path, from, doubtful }, ...inner()];
    if (!isLate(to)) return [{ path, from, to }, ...inner()];
    if (to.kind !== "folder") return [];
    if (from?.kind === "folder") return inner();
    // Adding to the run's folder makes it late too. One that the user moved in is theirs, however old its files look.
    return bornInSpan(to) ? [{ path, from, to }, ...inner()] : [];
  }

  function compareChildren(path: string, from: Entry | undefined, to: Entry | undefined, doubtful: boolean): Edit[] {
    // What could not be seen at one end must not be taken for added or deleted.
    if (from?.kind === "other" || to?.kind === "other") return [];
    if (from?.kind === "folder" && to?.kind === "folder") {
      if (from.digest === to.digest || !from.listing || !to.listing) return [];
    }
    const [old, now] = [store.children(from), store.children(to)];
    const arrivedLate = ([name, entry]: [string, Entry]): boolean =>
      isLate(entry) && (!old.has(name) || (entry.bornMs ?? Infinity) > untilMs);
    // A deletion leaves no time but its folder's. If that is late, and no late arrival explains it, a deletion does.
    const lateDeletion = to ? isLate(to) && !now.entries().some(arrivedLate) : doubtful;
    return [...new Set([...old.keys(), ...now.keys()])].flatMap((name) =>
      compare(childPath(path, name), old.get(name), now.get(name), lateDeletion)
    );
  }

  return compare(ROOT, start.root, end.root, false);
}
