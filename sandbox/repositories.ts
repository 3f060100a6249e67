import { dirname, join } from "node:path";
import { entriesOf, entryAt, realPath } from "./paths.ts";
import type { Policy } from "./sandbox.ts";

/** The search runs around every command, so it stops here, nearest folders first. */
const MAX_FOLDERS = 2000;
const SKIPPED = new Set([".git", "node_modules", "site-packages", "__pycache__"]);
/** File systems keep coarse times: a folder that changed this recently could change again unnoticed. */
const SETTLED_MS = 2000;

interface Listing {
  stamp: string;
  folders: string[];
}

/** Returns a function that finds every `.git` in the workspace, rereading only the folders that changed. */
export function repositoryFinder(policy: Policy): () => { dotGits: string[]; complete: boolean } {
  const listings = new Map<string, Listing>();
  // Kept between searches, so that a flood of new folders cannot push a known repository out of view.
  const found = new Set<string>();

  function subfolders(folder: string): string[] {
    const entry = entryAt(folder);
    if (!entry) return [];
    const changedMs = entry.ctime!.getTime();
    const stamp = `${entry.ino} ${changedMs}`;
    const known = listings.get(folder);
    if (known?.stamp === stamp) return known.folders;

    if (entryAt(join(folder, ".git"))) found.add(join(folder, ".git"));
    const folders = entriesOf(folder).filter((child) => child.isDirectory && !SKIPPED.has(child.name))
      .map((child) => join(folder, child.name)).filter((path) => path !== policy.home);
    if (Date.now() - changedMs > SETTLED_MS) listings.set(folder, { stamp, folders });
    return folders;
  }

  return () => {
    const queue = [policy.workspace];
    for (let next = 0; next < Math.min(queue.length, MAX_FOLDERS); next++) {
      for (const folder of subfolders(queue[next]!)) queue.push(folder);
    }
    const dotGits = [...found].filter((path) => entryAt(path) && realPath(dirname(path)) === dirname(path));
    return { dotGits, complete: queue.length <= MAX_FOLDERS };
  };
}
