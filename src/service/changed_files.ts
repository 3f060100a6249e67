/** What a list of a run's changed files says about each. */
import { join } from "node:path";
import type { Entry } from "../protocol/events.ts";
import { enter, type IgnoreRules, isIgnored, rulesAt } from "../tools/text/gitignore.ts";
import { isUnder } from "../workspace/snapshots/entry.ts";

/** Those of the paths that git ignores, by the workspace's rules as they are now. */
export function ignoredByGit(workspace: string, paths: string[]): Set<string> {
  const known = new Map<string, IgnoreRules>();
  const top = rulesAt(workspace, workspace);
  return new Set(paths.filter((path) => {
    let [here, rules] = [workspace, top];
    for (const name of path.split("/").slice(0, -1)) {
      if (isIgnored(rules, here = join(here, name), true)) return true;
      rules = known.getOrInsertComputed(here, (folder) => enter(rules, folder));
    }
    return isIgnored(rules, join(workspace, path), path.endsWith("/"));
  }));
}

/** Whether the run's change to the file has been taken back, alone or with the rest. */
export function isFileUndone(entries: Entry[], path: string): boolean {
  const last = entries.filter((entry) => entry.type === "files.reverted")
    .findLast(({ why, paths }) => why !== "rewind" && (paths?.some((named) => isUnder(path, named)) ?? true));
  return last?.why === "undo";
}
