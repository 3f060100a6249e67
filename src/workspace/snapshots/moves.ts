import { basename } from "node:path";
import { type Entry, identity } from "./entry.ts";
import type { NetEdit } from "./history.ts";

/** For each file that was only moved or renamed, its old path by its new one. */
export function movesIn(history: NetEdit[]): Map<string, string> {
  const plain = history.filter(({ stretches }) => stretches.length === 1);
  const gone = new Set(plain.filter(({ from, to }) => from?.kind === "file" && !to));
  const come = plain.filter(({ from, to }) => !from && to?.kind === "file");
  const moves = new Map<string, string>();

  function pairBy(keyOf: (path: string, file: Entry) => string): void {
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
