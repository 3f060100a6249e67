/** What git needs from outside a workspace that is a subfolder of a repository, a linked work tree or a submodule. */
import { join, resolve } from "node:path";
import { entryAt, findProgram, isWithin, realPath, searchPath, smallText } from "../paths.ts";
import type { SandboxPolicy } from "../sandbox.ts";
import { settingsIn } from "./config.ts";
import { type OuterRepository, type Repository, repositoryAt, topsAbove } from "./repository.ts";

/** Each is hidden by a mount of its own. */
const MAX_UNTRACKED = 1000;
const GIT_TIMEOUT_MS = 20_000;

/** The repository whose work tree and history a run's commands may be shown. `workspace` is a real path. */
export function repositoryAround(workspace: string, hostEnv: Record<string, string>): Repository | undefined {
  const [top] = topsAbove(workspace);
  // A repository of the whole home folder holds the user's settings and keys, and is not the workspace's project.
  if (!top || (top !== workspace && isWithin(realPath(hostEnv.HOME ?? "/") ?? "/", top))) return;
  const repository = repositoryAt(top);
  return !isWithin(repository.commonFolder, workspace) && isGenuine(repository) ? repository : undefined;
}

export async function findOuterRepository(policy: SandboxPolicy): Promise<OuterRepository | undefined> {
  const repository = repositoryAround(policy.workspace, policy.hostEnv);
  if (!repository) return;
  const { top } = repository;
  const beside = top === policy.workspace ? { tracked: [], untracked: [] } : await pathsBeside(top, policy);
  return beside && { ...repository, ...beside };
}

/** A `.git` file in a downloaded folder could name any repository of the user's, so that one must point back. */
function isGenuine({ top, gitFolder, commonFolder }: Repository): boolean {
  const dotGit = join(top, ".git");
  if (gitFolder === dotGit) return commonFolder === dotGit;
  const leadsTo = (path: string, target: string): boolean => realPath(resolve(gitFolder, path)) === target;
  if (commonFolder !== gitFolder) {
    return leadsTo("../..", commonFolder) && leadsTo(smallText(join(gitFolder, "gitdir")).trim(), dotGit);
  }
  return settingsIn(join(gitFolder, "config")).some(({ name, value }) =>
    name === "core.worktree" && leadsTo(value, top)
  );
}

async function pathsBeside(
  top: string,
  { workspace, hostEnv }: SandboxPolicy,
): Promise<Pick<OuterRepository, "tracked" | "untracked"> | undefined> {
  // This git runs outside the sandbox, so it must be none that a command could have written, and must start no other.
  const git = findProgram("git", searchPath(hostEnv).filter((folder) => !isWithin(realPath(folder) ?? top, top)));
  if (!git) return;
  async function list(...args: string[]): Promise<string[] | undefined> {
    const { success, stdout } = await new Deno.Command(git!, {
      args: ["-c", "core.fsmonitor=", "ls-files", "-z", ...args],
      cwd: top,
      env: { HOME: hostEnv.HOME ?? "/nonexistent" },
      clearEnv: true,
      signal: AbortSignal.timeout(GIT_TIMEOUT_MS),
    }).output();
    return success ? new TextDecoder().decode(stdout).split("\0").filter(Boolean) : undefined;
  }
  const [others, staged] = await Promise.all([list("--others", "--directory"), list("--stage")]);
  if (!others || !staged) return;
  const outside = (names: string[]): string[] =>
    names.map((name) => resolve(top, name)).filter((path) => !isWithin(path, workspace));
  const nameIn = (line: string): string => line.slice(line.indexOf("\t") + 1);
  // Git does not list what is untracked in another submodule, and takes an empty one for one that is not checked out.
  const submodules = staged.filter((line) => line.startsWith("160000")).map(nameIn);
  const untracked = outside([...others, ...submodules])
    .filter((path) => !path.endsWith("/__pycache__") && !entryAt(path)?.isSymlink);
  return untracked.length <= MAX_UNTRACKED ? { tracked: outside(staged.map(nameIn)), untracked } : undefined;
}
