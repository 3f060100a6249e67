import { resolve, sep } from "node:path";
import type { SnapshotSettings } from "../config/settings.ts";
import { followLinks } from "./paths.ts";
import { type Snapshots, snapshotsOf } from "./snapshots/folder_snapshots.ts";
import { withOuterRepository } from "./snapshots/outer_repository.ts";

interface SnapshotOptions {
  root: string;
  home: string;
  settings: SnapshotSettings;
  /** The git folder outside the workspace that commands may be allowed to write. It is given the real root. */
  outerRepository?(root: string): string | undefined;
}

export function openSnapshots({ settings, outerRepository, ...given }: SnapshotOptions): Snapshots {
  const root = followLinks(sep, resolve(given.root));
  const home = followLinks(sep, resolve(given.home));
  return withOuterRepository(snapshotsOf({ root, home, settings }), root, () => {
    const folder = outerRepository?.(root);
    return folder
      ? { folder, snapshots: snapshotsOf({ root: folder, home, settings, isRepository: true }) }
      : undefined;
  });
}
