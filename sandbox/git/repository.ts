/** Where a repository keeps its parts, and which of them can make git run something. */
import { dirname, join, resolve } from "node:path";
import { GIT_CONTROLS } from "../../src/base/paths.ts";
import { entriesOf, entryAt, realPath, smallText, targetAt } from "../paths.ts";
import { pathsNamedIn, userConfigFiles } from "./config.ts";

export interface Repository {
  /** The top of the work tree. */
  top: string;
  gitFolder: string;
  /** Holds the objects, the hooks and the config. Only in a linked work tree is it not `gitFolder`. */
  commonFolder: string;
}

export interface OuterRepository extends Repository {
  /**
   * Git would take a hidden file for a deleted one, and `git commit -a` would record that. So the rest of the work
   * tree is shown, except for these paths, which git does not track.
   */
  untracked: string[];
  /** The files outside the workspace that are shown. */
  tracked: string[];
}

export function repositoryAt(top: string): Repository {
  const dotGit = join(top, ".git");
  const pointer = /^gitdir: (.+?)\s*$/.exec(smallText(dotGit))?.[1];
  const real = (path: string): string => realPath(path) ?? path;
  const gitFolder = real(pointer ? resolve(top, pointer) : dotGit);
  return { top, gitFolder, commonFolder: real(resolve(gitFolder, smallText(join(gitFolder, "commondir")).trim())) };
}

/** The folders that have a `.git`, from `folder` upwards. */
export function topsAbove(folder: string): string[] {
  const above = folder === "/" ? [] : topsAbove(dirname(folder));
  return entryAt(join(folder, ".git")) ? [folder, ...above] : above;
}

/** The hooks and config of a git folder, and those of its submodules and work trees, as far as they exist. */
export function controlsOf(gitFolder: string): string[] {
  return withInnerFolders(gitFolder).flatMap((folder) => GIT_CONTROLS.map((name) => join(folder, name)))
    .filter((path) => entryAt(path));
}

function withInnerFolders(folder: string): string[] {
  const below = (parent: string): string[] =>
    (entryAt(parent)?.isDirectory ? entriesOf(parent) : []).filter((entry) => entry.isDirectory).flatMap((entry) => {
      const path = join(parent, entry.name);
      return entryAt(join(path, "HEAD")) ? withInnerFolders(path) : below(path);
    });
  return [folder, ...below(join(folder, "modules")), ...below(join(folder, "worktrees"))];
}

/** All that git is set to run or include in a repository. A path may not exist yet, and may lead through links. */
export function runByGit({ top, gitFolder, commonFolder }: Repository, hostEnv: Record<string, string>): string[] {
  const own = [join(commonFolder, "config"), join(gitFolder, "config.worktree")];
  const named = pathsNamedIn([...userConfigFiles(hostEnv), ...own], top, hostEnv).filter((path) => !own.includes(path));
  // A hook is often a link to a script in the work tree.
  const linked = [join(commonFolder, "hooks"), ...named].filter((path) => targetAt(path)?.isDirectory)
    .flatMap((folder) => entriesOf(folder).filter(({ isSymlink }) => isSymlink).map(({ name }) => join(folder, name)));
  return [...named, ...linked];
}
