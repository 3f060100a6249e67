/** What several spans did to each path. */

import { basename } from "node:path";
import type { FileChange } from "../../protocol/events.ts";
import { type Edit, editsIn, type NetEdit } from "./compare.ts";
import { byPath, identity, isUnder, sameState, type TreeEntry } from "./entry.ts";
import type { SnapshotStore, WriteSpan } from "./store.ts";

export interface Change extends FileChange {
  kind: "file" | "link" | "folder";
  /** Set for a folder with nothing in it. */
  empty?: true;
}

/** Sorted by path. Edits that cancel out are gone, so what the user did after them is where the next edit starts. */
export function historyOf(store: SnapshotStore, spans: WriteSpan[], paths?: string[]): NetEdit[] {
  return selected(combine(editsOf(store, spans, (edit) => !edit.doubtful)), paths);
}

/** What the run did since the user last saved the path. */
export function lastStretchOf({ stretches }: NetEdit): NetEdit {
  return { ...stretches.at(-1)!, stretches: stretches.slice(-1) };
}

/** The edits that `counts` accepts, in time order. */
export function editsOf(store: SnapshotStore, spans: WriteSpan[], counts: (edit: Edit) => boolean): Edit[] {
  const changed = new Set<string>();
  return spans.flatMap((span) => {
    const edits = editsIn(store, span).filter((edit) => span.followsUp ? changed.has(edit.path) : counts(edit));
    for (const { path } of edits) changed.add(path);
    return edits;
  });
}

/** The edits at or under `paths`, or all of them. A move is one change, so either of its names selects both. */
export function selected(history: NetEdit[], paths: string[] | undefined): NetEdit[] {
  if (!paths) return history;
  const isNamed = (path: string): boolean => paths.some((named) => isUnder(path, named));
  const moved = new Set([...movesIn(history)].filter((names) => names.some(isNamed)).flat());
  return history.filter(({ path }) => isNamed(path) || moved.has(path));
}

export function isInGit(path: string): boolean {
  return isUnder(path, ".git");
}

export function combine(edits: Edit[]): NetEdit[] {
  const history = new Map<string, NetEdit>();
  for (const edit of edits) {
    const { path, to } = edit;
    const net = history.get(path) ?? { path, from: edit.from, stretches: [] };
    const last = net.stretches.at(-1);
    if (last && sameState(last.to, edit.from)) last.to = to;
    else net.stretches.push({ ...edit });
    const latest = net.stretches.at(-1)!;
    if (!sameState(net.from, to)) history.set(path, { ...net, to });
    else if (edit.span?.revert || sameState(latest.from, to)) history.delete(path);
    // The run is back where it began, but on the way it has overwritten what the user saved.
    else history.set(path, lastStretchOf(net));
  }
  return [...history.values()].sort(byPath);
}

export function netChanges(history: Edit[]): Change[] {
  return history.flatMap(({ path, from, to }) => {
    const describe = (change: Change["change"], entry: TreeEntry | undefined): Change[] => {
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

/** The list that users see. A folder is implied by its files, so only empty ones are named. All of .git is one. */
export function fileChanges(changes: Change[]): FileChange[] {
  const git = changes.find(({ path }) => isInGit(path));
  const files = changes.filter(({ path, kind, empty }) => (kind !== "folder" || empty) && !isInGit(path))
    .map(({ path, change, from }) => ({ path, change, ...from && { from } }));
  return git ? [{ path: ".git", change: git.path === ".git" ? git.change : "modified" }, ...files] : files;
}

/** For each file that was only moved or renamed, its old path by its new one. */
export function movesIn(history: NetEdit[]): Map<string, string> {
  const plain = history.filter(({ path, stretches }) => stretches.length === 1 && !isInGit(path));
  const gone = new Set(plain.filter(({ from, to }) => from?.kind === "file" && !to));
  const come = plain.filter(({ from, to }) => !from && to?.kind === "file");
  const moves = new Map<string, string>();

  function pairBy(keyOf: (path: string, file: TreeEntry) => string): void {
    const sources = Map.groupBy(gone, ({ path, from }) => keyOf(path, from!));
    for (const { path, to } of come) {
      const source = !moves.has(path) && sources.get(keyOf(path, to!))?.pop();
      if (!source) continue;
      gone.delete(source);
      moves.set(path, source.path);
    }
  }

  pairBy((path, file) => `${identity(file)} ${basename(path)}`);
  // All empty files are alike, and those that were not read may seem so. Only its name can tell that one was moved.
  pairBy((path, file) => file.kind === "file" && file.size > 0 && file.hash ? `${identity(file)}` : path);
  return moves;
}
