/** The snapshots of one folder. */

import { join } from "node:path";
import type { Omission } from "../../protocol/approval.ts";
import { sameState } from "./entry.ts";
import { type Change, editsOf, historyOf, withMoves } from "./history.ts";
import { prune } from "./prune.ts";
import { Tree } from "./restore_plan.ts";
import { revert, type Reverted, type RevertOptions } from "./revert.ts";
import type { Scope } from "./scan.ts";
import { SnapshotStore, type WriteSpan } from "./store.ts";
import { findOmissions, type Taken, type TakeOptions, Tracker } from "./take.ts";

export interface Snapshots {
  /** Records the workspace, and returns once that is on disk. The same tree gives the same id. Take one at a time. */
  take(options?: TakeOptions): Promise<Taken>;
  /** Ends the watching that `take` began. */
  rest(): void;
  /** What `take` would omit. Stores nothing. */
  findOmissions(): Promise<Omission[]>;
  /** The net change of the spans, which are in time order, sorted by path. `paths` narrows it to those. */
  changes(spans: WriteSpan[], paths?: string[]): Promise<Change[]>;
  /** The same as a unified diff. */
  patch(spans: WriteSpan[], paths?: string[]): Promise<string>;
  /** Every path that changed in the spans, also if the change may have been the user's. */
  touched(spans: WriteSpan[]): Promise<string[]>;
  /**
   * The files that the spans wrote, and that are in the snapshot as the spans left them. One that first changed in a
   * background span may be the user's, and is left out.
   */
  madeBy(spans: WriteSpan[], snapshot: Taken): Promise<Set<string>>;
  /**
   * Restores what the spans changed, and returns a span that can be reverted in turn. Changing nothing, it throws
   * `ConflictError` if that would overwrite the user's work, and `InputError` if a snapshot is missing.
   */
  revert(spans: WriteSpan[], options?: RevertOptions): Promise<Reverted>;
  /** Drops old snapshots, of every workspace, and the contents that only they held. Does real work once a day. */
  prune(nowMs: number): Promise<void>;
}

export function snapshotsOf(scope: Scope): Snapshots {
  const store = new SnapshotStore(join(scope.home, "snapshots"), scope.root);
  const tracker = new Tracker(scope, store);
  return {
    take: (options = {}) => store.use(() => tracker.take(options)),
    rest: () => tracker.rest(),
    findOmissions: () => findOmissions(scope, store),
    changes: (spans, paths) => store.use(() => withMoves(historyOf(store, spans, paths))),
    async patch(spans, paths) {
      const { formatPatch } = await import("./patch.ts");
      return store.use(() => formatPatch(store, historyOf(store, spans, paths)));
    },
    touched: (spans) => store.use(() => editsOf(store, spans, () => true).map(({ path }) => path)),
    madeBy: (spans, { root }) =>
      store.use(() => {
        const now = new Tree(store, root);
        const made = historyOf(store, spans).filter(({ path, to, stretches }) =>
          to?.kind === "file" && !stretches.at(-1)!.span?.background && sameState(to, now.at(path))
        );
        return new Set(made.map(({ path }) => path));
      }),
    revert: (spans, options = {}) => store.use(() => revert(scope, store, spans, options)),
    prune: (nowMs) => prune(store, scope.settings.keep_days ?? Infinity, nowMs),
  };
}
