/** Deletes old runs with their files, when the user asks for it. */
import { join, sep } from "node:path";
import { removeFolder } from "../agents/code.ts";
import { InputError } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { HOUR_MS } from "../base/time.ts";
import { dropUnusedOutputs } from "../lifecycle/retention.ts";
import { runFolder } from "../run/folders.ts";
import type { Service } from "../run/run.ts";
import { folderOf } from "../schedule/folder.ts";
import { Jobs } from "../schedule/store.ts";
import { deleteRuns, partRuns, snapshotsOf, type StoredRun } from "../store/pruning.ts";
import { requireRole } from "../users/roles.ts";
import { allUsers } from "../users/users.ts";
import { followLinks, inspect } from "../workspace/paths.ts";
import { namesIn } from "../workspace/snapshots/io.ts";
import { dropSnapshots } from "../workspace/snapshots/prune.ts";
import { SnapshotStore } from "../workspace/snapshots/store.ts";
import { bytesOf, walk } from "./usage.ts";

export interface PrunePlan {
  beforeMs: number;
  /** Oldest first. */
  old: StoredRun[];
  kept: StoredRun[];
  /** Their large outputs, attachments and packages. */
  runFolders: string[];
  scratchFolders: string[];
}

/** What `prune` would delete: all that was last used before that time, and that nothing still needs. */
export function planPrune(service: Service, beforeMs: number): PrunePlan {
  requireRole(service, "owner", "Pruning");
  const { store, settings, clock } = service;
  const home = followLinks(sep, settings.home);
  store.runs.sweep();
  const jobs = new Jobs(store.database);
  const ofJobs = new Set(
    jobs.all().flatMap((
      { id, pinnedRun, proposedRun, repairedRun, baseline },
    ) => [pinnedRun, proposedRun, repairedRun, baseline?.run, jobs.latestJobRun(id)?.run]),
  );
  // A limit of runs per hour is counted from the runs themselves.
  const countedFromMs = allUsers(service).some((user) => user.runs_per_hour) ? clock.now() - HOUR_MS : Infinity;
  const { kept, old } = partRuns(
    store.database,
    ({ id, at, updatedAt }) => updatedAt >= beforeMs || at >= countedFromMs || ofJobs.has(id),
  );

  const families = new Set(old.map(({ family }) => family)).difference(new Set(kept.map(({ family }) => family)));
  const inUse = [
    ...new Set(kept.map(({ id, workspace }) => workspace ?? store.runs.view(id).workspace)),
    ...jobs.all().map((job) => folderOf(service, job)),
    ...service.projects.map(({ path }) => followLinks(sep, path)),
  ].filter((path) => isWithin(path, home));
  const scratchFolders = foldersIn(join(home, "workspaces")).flatMap(foldersIn).filter((folder) =>
    !inUse.some((path) => isWithin(path, folder) || isWithin(folder, path)) &&
    walk(folder).every(({ mtime }) => mtime!.getTime() < beforeMs)
  );
  const runFolders = [...families].map((family) => runFolder(home, family)).filter(inspect);
  return { beforeMs, old, kept, runFolders, scratchFolders };
}

function foldersIn(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name)).filter((path) => inspect(path)?.isDirectory);
}

/** Deletes what was shown, apart from anything that has come into use since. Returns that, and the space it took. */
export async function prune(service: Service, shown: PrunePlan): Promise<PrunePlan & { freedBytes: number }> {
  const { store: { database, outbox }, settings: { home }, clock } = service;
  const snapshots = new SnapshotStore(join(home, "snapshots"), home);
  const bytesBefore = bytesOf(followLinks(sep, home));
  // It waits for a backup or a snapshot that is under way.
  using lock = snapshots.openLock();
  await lock.lock(true);

  const plan = database.transaction(() => {
    const current = planPrune(service, shown.beforeMs);
    const wasShown = new Set([...shown.old.map(({ id }) => id), ...shown.scratchFolders]);
    if (!current.old.every(({ id }) => wasShown.has(id))) {
      throw new InputError("More runs have become old since they were listed. Nothing was deleted, so prune again.");
    }
    deleteRuns(database, current.old);
    outbox.prune(clock.now() - shown.beforeMs, { keepPending: true });
    return { ...current, scratchFolders: current.scratchFolders.filter((folder) => wasShown.has(folder)) };
  });
  for (const folder of [...plan.runFolders, ...plan.scratchFolders]) removeFolder(folder);
  dropUnusedOutputs(home);
  // A run under way may have taken a snapshot that its journal does not name yet.
  const oldestMs = Math.min(plan.beforeMs, ...plan.kept.filter(({ owned }) => owned).map(({ at }) => at));
  await dropSnapshots(snapshots, oldestMs, snapshotsOf(database, plan.kept));
  lock.unlockSync();

  database.eraseDeleted();
  return { ...plan, freedBytes: Math.max(0, bytesBefore - bytesOf(followLinks(sep, home))) };
}
