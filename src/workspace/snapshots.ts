import { join, resolve, sep } from "node:path";
import type { SnapshotSettings } from "../config/settings.ts";
import { followLinks } from "./paths.ts";
import type { Snapshots } from "./snapshot_types.ts";
import { historyOf, withMoves } from "./snapshots/history.ts";
import { prune } from "./snapshots/prune.ts";
import { revert } from "./snapshots/revert.ts";
import { Store } from "./snapshots/store.ts";
import { survey, take } from "./snapshots/take.ts";

export { type Change, ConflictError, type Snapshots, type Span } from "./snapshot_types.ts";
export { fileChanges } from "./snapshots/history.ts";

export function openSnapshots(options: { root: string; home: string; settings: SnapshotSettings }): Snapshots {
  const root = followLinks(sep, resolve(options.root));
  const home = followLinks(sep, resolve(options.home));
  const store = new Store(join(home, "snapshots"), root);
  const scope = { root, home, settings: options.settings };
  return {
    take: (signal) => store.use(() => take(scope, store, signal)).then(({ id, omitted }) => ({ id, omitted })),
    survey: () => survey(scope, store),
    changes: (spans) => store.use(() => withMoves(historyOf(store, spans))),
    async patch(spans) {
      const { formatPatch } = await import("./snapshots/patch.ts");
      return store.use(() => formatPatch(store, historyOf(store, spans)));
    },
    revert: (spans, { force = false } = {}) => store.use(() => revert(scope, store, spans, force)),
    prune: (nowMs) => prune(store, options.settings.keep_days, nowMs),
  };
}
