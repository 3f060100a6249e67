/** The file tools' side of sandbox/guard.ts: files that git, an editor or a shell would run outside the sandbox. */
import { relative, resolve } from "node:path";
import { isAutoRun } from "../../../sandbox/auto_run.ts";
import { controlsOf } from "../../../sandbox/git/repository.ts";
import { GUARD_REASONS } from "../../../sandbox/guard.ts";
import { searcher, type SearchResult } from "../../../sandbox/guard_search.ts";
import { linksAndTarget, realPath } from "../../../sandbox/paths.ts";
import { DeniedError } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { keys } from "../../protocol/keys.ts";
import type { Args } from "../../protocol/conversation.ts";
import type { Call, Tool } from "../../tools/tool.ts";
import { foldName } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Run } from "../run.ts";
import { acceptFile } from "../sandbox.ts";

export const AUTO_RUN_CAUTION = "An editor, a shell or another agent runs this file by itself, outside the sandbox.";

const searches = new WeakMap<Run, () => SearchResult>();

/** Whether the call would write a file that needs a person's approval. */
export function writesAutoRunFile(run: Run, { effect }: Tool, { path }: Args): boolean {
  return effect === "write" && typeof path === "string" && whoRuns(run, path) === "another program";
}

/** Refuses what git runs, and what another program runs unless a person has approved this call. */
export function guardLaterRuns(run: Run, call: Call, workspace: Workspace): Workspace {
  return {
    ...workspace,
    async resolve(path, access) {
      const real = await workspace.resolve(path, access);
      const runner = access === "read" ? undefined : whoRuns(run, path);
      if (!runner) return real;
      const approved = call.approved || run.steps.taken(keys.cautionApproval(call.key));
      if (runner === "git" || !approved) {
        const reason = runner === "git" ? GUARD_REASONS.runByGit : GUARD_REASONS.autoRun;
        throw new DeniedError(`Cannot ${access} ${JSON.stringify(path)}: ${reason}`);
      }
      acceptFile(run, real);
      return real;
    },
  };
}

function whoRuns(run: Run, path: string): "git" | "another program" | undefined {
  const workspace = realPath(run.view.workspace) ?? run.view.workspace;
  const { home, env: hostEnv } = run.service.settings;
  const { repositories, runByGit, autoRun } = searches.getOrInsertComputed(
    run,
    () => searcher({ workspace, home, hostEnv }),
  )();
  const given = resolve(workspace, path);
  const ways = [given, linksAndTarget(given).at(-1)!].filter((way) => isWithin(way, workspace));
  const isAmong = (guarded: string[]): boolean =>
    guarded.some((folder) => ways.some((way) => isWithin(foldName(way), foldName(folder))));
  if (isAmong([...runByGit, ...repositories.flatMap(({ commonFolder }) => controlsOf(commonFolder))])) return "git";
  if (isAmong(autoRun) || ways.some((way) => isAutoRun(relative(workspace, way)))) return "another program";
}
