/** Finds what in a workspace could be run later, outside the sandbox. */
import { join } from "node:path";
import { lazy } from "../src/base/lazy.ts";
import { foldName } from "../src/workspace/paths.ts";
import { AUTO_RUN, AUTO_RUN_SUFFIX } from "./auto_run.ts";
import { type Repository, repositoryAt, runByGit, topsAbove } from "./git/repository.ts";
import { entriesOf, entryAt, isWithin, linksAndTarget, realPath } from "./paths.ts";

const SKIPPED = new Set([".git", "node_modules", "site-packages", "__pycache__"]);
/** File systems keep coarse times: a folder that changed this recently could change again unnoticed. */
const SETTLED_MS = 2000;
const byFirstName = lazy(() => Map.groupBy(AUTO_RUN, (name) => foldName(name.split("/")[0]!)));

interface GuardedPlace {
  workspace: string;
  home: string;
  hostEnv: Record<string, string>;
}

export interface SearchResult {
  /** Those whose top is in the workspace. */
  repositories: Repository[];
  /** What git is set to run or include, whether or not it exists. */
  runByGit: string[];
  /** What other programs run by themselves, whether or not it exists. */
  autoRun: string[];
}

/** Returns a function that searches the workspace, rereading only the folders that changed. */
export function searcher({ workspace, home, hostEnv }: GuardedPlace): () => SearchResult {
  const listings = new Map<string, { stamp: string; folders: string[] }>();
  // Kept between searches, since a folder that has not changed is not read again.
  const [tops, autoRun] = [new Set<string>(), new Set<string>()];

  function subfolders(folder: string): string[] {
    const entry = entryAt(folder);
    if (!entry) return [];
    const changedMs = entry.ctime!.getTime();
    const stamp = `${entry.ino} ${changedMs}`;
    const known = listings.get(folder);
    if (known?.stamp === stamp) return known.folders;

    if (entryAt(join(folder, ".git"))) tops.add(folder);
    const entries = entriesOf(folder);
    for (const { name } of entries) {
      const folded = foldName(name);
      const names = folded.endsWith(AUTO_RUN_SUFFIX) ? [name] : byFirstName().get(folded);
      for (const name of names ?? []) autoRun.add(join(folder, name));
    }
    const folders = entries.filter((child) => child.isDirectory && !SKIPPED.has(child.name))
      .map((child) => join(folder, child.name)).filter((path) => path !== home);
    if (Date.now() - changedMs > SETTLED_MS) listings.set(folder, { stamp, folders });
    return folders;
  }

  const inside = (paths: Iterable<string>): string[] =>
    [...new Set(paths)].flatMap((path) => linksAndTarget(path))
      .filter((path) => path !== workspace && isWithin(path, workspace))
      .filter((path) => !isWithin(path, home) || isWithin(workspace, home));

  return () => {
    const queue = [workspace];
    for (const folder of queue) for (const inner of subfolders(folder)) queue.push(inner);
    const present = [...tops].filter((top) => entryAt(join(top, ".git")) && realPath(top) === top);
    // The workspace counts even if it is no repository, since the user's own settings may name a file in it.
    const all = [...new Set([workspace, ...present, ...topsAbove(workspace)])].map(repositoryAt);
    return {
      repositories: all.filter(({ top }) => present.includes(top)),
      runByGit: inside(all.flatMap((repository) => runByGit(repository, hostEnv))),
      autoRun: inside(autoRun),
    };
  };
}
