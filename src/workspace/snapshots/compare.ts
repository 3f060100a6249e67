/** What changed in one span, and whether the run did it. */

import { childPath, ROOT, sameState, type TreeEntry } from "./entry.ts";
import { CLOCK_TICK_MS } from "./stat.ts";
import type { SnapshotStore, WriteSpan } from "./store.ts";

export interface Edit {
  path: string;
  from?: TreeEntry;
  to?: TreeEntry;
  /** It was probably made after the run was killed, and so by the user. */
  doubtful?: boolean;
  /** The span in which it was made. */
  span?: WriteSpan;
}

/** From the first state of a path to its last. */
export interface NetEdit extends Edit {
  /** More than one if the user changed the path between spans. */
  stretches: Edit[];
}

/** The run's edits, a folder before what it holds. */
export function editsIn(store: SnapshotStore, span: WriteSpan): Edit[] {
  if (span.before === span.after) return [];
  const { start, end } = store.ends(span);
  const { untilMs = Infinity } = span;
  const isLate = (entry: TreeEntry): boolean => entry.changedMs > untilMs;
  const bornInSpan = ({ bornMs = Infinity }: TreeEntry): boolean =>
    bornMs >= start.takenMs - CLOCK_TICK_MS && bornMs <= untilMs;

  function compare(edit: Edit): Edit[] {
    const { path, from, to } = edit;
    const inner = (): Edit[] => compareChildren(edit);
    if (sameState(from, to)) return inner();
    if (!to) return [edit, ...inner()];
    if (!isLate(to)) return [{ path, from, to }, ...inner()];
    if (to.kind === "folder" && from?.kind === "folder") return inner();
    // A new file also updates the time of the run's folder. A folder that the user moved in is theirs, however old.
    if (to.kind === "folder" && bornInSpan(to)) return [{ path, from, to }, ...inner()];
    return [{ path, from, to }, ...inner()].map((edit) => ({ ...edit, doubtful: true }));
  }

  function compareChildren({ path, from, to, doubtful }: Edit): Edit[] {
    // What could not be seen at one end must not be taken for added or deleted.
    if (from?.kind === "other" || to?.kind === "other") return [];
    if (from?.kind === "folder" && to?.kind === "folder") {
      if (from.digest === to.digest || !from.listing || !to.listing) return [];
    }
    const [old, now] = [store.children(from), store.children(to)];
    const arrivedLate = ([name, entry]: [string, TreeEntry]): boolean =>
      isLate(entry) && (!old.has(name) || (entry.bornMs ?? Infinity) > untilMs);
    // A deletion changes only its folder's time. If that is late and no new file explains it, a deletion does.
    const lateDeletion = to ? isLate(to) && !now.entries().some(arrivedLate) : doubtful;
    return [...new Set([...old.keys(), ...now.keys()])].flatMap((name) =>
      compare({ path: childPath(path, name), from: old.get(name), to: now.get(name), doubtful: lateDeletion })
    );
  }

  return compare({ path: ROOT, from: start.root, to: end.root }).map((edit) => ({ ...edit, span }));
}
