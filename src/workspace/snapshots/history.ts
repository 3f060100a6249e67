/** What several spans did to each path. */

import type { FileChange } from "../../protocol/events.ts";
import type { Change, Span } from "../snapshot_types.ts";
import { type Edit, editsIn } from "./compare.ts";
import { byPath, type Entry, sameState } from "./entry.ts";
import { movesIn } from "./moves.ts";
import type { Store } from "./store.ts";

/** From the first state of a path to its last. */
export interface NetEdit extends Edit {
  /** More than one if the user changed the path between spans. */
  stretches: Edit[];
}

/** Sorted by path. Edits that cancel out are gone, so what the user did after them is where the next edit starts. */
export function historyOf(store: Store, spans: Span[]): NetEdit[] {
  return combine(spans.flatMap((span) => editsIn(store, span)).filter((edit) => !edit.doubtful));
}

export function combine(edits: Edit[]): NetEdit[] {
  const history = new Map<string, NetEdit>();
  for (const edit of edits) {
    const { path, to } = edit;
    const net = history.get(path) ?? { path, from: edit.from, stretches: [] };
    const last = net.stretches.at(-1);
    if (last && sameState(last.to, edit.from)) last.to = to;
    else net.stretches.push({ ...edit });
    if (sameState(net.from, to)) history.delete(path);
    else history.set(path, { ...net, to });
  }
  return [...history.values()].sort(byPath);
}

export function netChanges(history: Edit[]): Change[] {
  return history.flatMap(({ path, from, to }) => {
    const describe = (change: Change["change"], entry: Entry | undefined): Change[] => {
      if (!entry || entry.kind === "other") return [];
      return [{ path, change, kind: entry.kind, ...(entry.kind === "folder" && entry.empty && { empty: true }) }];
    };
    if (from?.kind === "other" || to?.kind === "other") return describe("deleted", from);
    if (from && to && (from.kind === "folder") === (to.kind === "folder")) return describe("modified", to);
    return [...describe("deleted", from), ...describe("added", to)];
  });
}

export function withMoves(history: NetEdit[]): Change[] {
  const moves = movesIn(history);
  return netChanges(history).map((change) =>
    moves.has(change.path) ? { ...change, from: moves.get(change.path) } : change
  );
}

/** The list that users see. A folder is implied by its files, so only empty ones are named. */
export function fileChanges(changes: Change[]): FileChange[] {
  return changes.filter(({ kind, empty }) => kind !== "folder" || empty)
    .map(({ path, change, from }) => ({ path, change, ...from && { from } }));
}
