import { spansIn } from "../run/spans.ts";
import type { Entry } from "../protocol/events.ts";

export interface ForkPoint {
  /** The first entry that the fork leaves behind. Absent when that is none. */
  cut?: Entry;
  /** The nodes whose results it keeps. */
  kept: Set<string>;
}

/** The last moment before `node` began at which the files held the work of finished nodes and of no others. */
export function forkPoint(entries: Entry[], node: string): ForkPoint {
  const doneAt = new Map(
    entries.flatMap((entry) =>
      entry.type === "node.finished" && entry.status === "done" ? [[entry.node, entry.seq] as const] : []
    ),
  );
  let cut = entries.find((entry) => entry.type === "node.started" && entry.node === node);
  const isBeforeCut = (seq = Infinity): boolean => seq < (cut?.seq ?? Infinity);

  const spans = spansIn(entries).filter((span) => !span.revert).map((span) => ({
    ...span,
    writers: entries.slice(span.opened.seq, span.closed.seq)
      .flatMap((entry) => entry.type === "tool.started" && entry.sideEffect ? [entry.node ?? ""] : []),
  }));
  while (true) {
    const unfinished = spans.find(({ opened, closed, writers }) =>
      isBeforeCut(opened.seq) &&
      !(isBeforeCut(closed.seq) && writers.every((writer) => isBeforeCut(doneAt.get(writer))))
    );
    if (!unfinished) break;
    cut = unfinished.opened;
  }
  return { cut, kept: new Set([...doneAt].flatMap(([id, seq]) => isBeforeCut(seq) ? [id] : [])) };
}
