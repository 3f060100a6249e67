import { basename, dirname, join, relative, resolve } from "node:path";
import { GIT_CONTROLS } from "../src/protocol/paths.ts";
import { entriesOf, entryAt, isWithin, realPath, smallText } from "./paths.ts";
import { repositoryFinder } from "./repositories.ts";
import type { Rule } from "./rules.ts";
import type { Policy } from "./sandbox.ts";

/** The lines that `git init` and `git clone` write, none of which names a program. */
const PLAIN_CONFIG_LINE = new RegExp(
  '^(|\\[(core|user|extensions|(remote|branch) "[\\w./-]+")\\]|\\t(' +
    "(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|objectformat|" +
    "name|email|remote|merge) = [\\p{L}\\w .@+/-]+|fetch = [\\w+*:./-]+|url = (https://|/)[\\w.@:~/-]+))$",
  "u",
);

export interface Watch {
  rules: Rule[];
  /** Call when the command has ended. Returns a note for each thing that had to be set aside. */
  end(): string[];
}

/**
 * Keeps commands from planting what the user's own git would run later, outside the sandbox. What exists is made
 * read-only. What does not exist yet cannot be, short of leaving placeholders in the workspace, so it is renamed
 * afterwards. Both are decided only while no command runs, when nothing can swap a folder for a link under us.
 */
export function guardGit(policy: Policy): () => Watch {
  if (!policy.write) return () => ({ rules: [], end: () => [] });
  const findRepositories = repositoryFinder(policy);
  let running = 0;
  let before: { guarded: Map<string, string>; complete: boolean; atMs: number };

  function survey(): typeof before {
    const atMs = Date.now();
    const { dotGits, complete } = findRepositories();
    const paths = dotGits.flatMap((dotGit) => guardedPaths(dotGit, policy));
    return { guarded: new Map(paths.map((path) => [path, identify(path)])), complete, atMs };
  }

  function isPlanted(path: string, identity: string): boolean {
    if (before.guarded.get(path) === identity) return false;
    // In a very large workspace, one of the user's repositories may only now have come into view.
    if (!before.complete && (entryAt(path)?.ctime?.getTime() ?? 0) < before.atMs - 1000) return false;
    return [".git", ...GIT_CONTROLS].includes(basename(path)) && !isHarmless(path);
  }

  return () => {
    if (running++ === 0) before = survey();
    const mountable = [...before.guarded].filter(([, identity]) => !identity.startsWith("link"));
    return {
      rules: mountable.map(([path]) => ({ path, access: "read" })),
      end() {
        if (--running > 0) return [];
        const planted = [...survey().guarded].filter(([path, identity]) => isPlanted(path, identity));
        // What lay inside a folder has gone along with it.
        return planted.flatMap(([path]) => entryAt(path) ? [setAside(path, policy)] : []);
      },
    };
  };
}

/** What must not change in one repository, as far as it exists inside the workspace. */
function guardedPaths(dotGit: string, policy: Policy): string[] {
  const pointer = /^gitdir: (.+?)\s*$/.exec(smallText(dotGit))?.[1];
  const inside = (path: string): string[] => {
    const real = realPath(path);
    return real && real !== policy.workspace && isWithin(real, policy.workspace) && !isWithin(real, policy.home)
      ? [real]
      : [];
  };
  const folders = inside(pointer ? resolve(dirname(dotGit), pointer) : dotGit);
  const controls = folders.flatMap(withInnerFolders).flatMap((folder) => GIT_CONTROLS.map((name) => join(folder, name)))
    .filter((path) => entryAt(path));
  const whole = policy.git ? (entryAt(dotGit)?.isDirectory ? [] : [dotGit]) : [dotGit, ...folders];
  // Hooks are often a link to a folder of scripts.
  return [...whole, ...controls, ...controls.flatMap(inside)];
}

/** A git folder, and those of its submodules and work trees. */
function withInnerFolders(folder: string): string[] {
  const below = (parent: string): string[] =>
    (entryAt(parent)?.isDirectory ? entriesOf(parent) : []).filter((entry) => entry.isDirectory).flatMap((entry) => {
      const path = join(parent, entry.name);
      return entryAt(join(path, "HEAD")) ? withInnerFolders(path) : below(path);
    });
  return [folder, ...below(join(folder, "modules")), ...below(join(folder, "worktrees"))];
}

/** A link cannot be made read-only, and its successor may get the same inode. */
function identify(path: string): string {
  const entry = entryAt(path);
  return entry?.isSymlink ? `link ${Deno.readLinkSync(path)}` : entry?.isDirectory ? "folder" : "file";
}

function isHarmless(path: string): boolean {
  const entry = entryAt(path);
  if (basename(path) === "hooks" && entry?.isDirectory) {
    return (entry.mode! & 0o400) !== 0 && entriesOf(path).every(({ name }) => name.endsWith(".sample"));
  }
  const text = basename(path) === "config" && entry?.isFile ? smallText(path) : "";
  return text !== "" && text.split("\n").every((line) => PLAIN_CONFIG_LINE.test(line));
}

function setAside(path: string, policy: Policy): string {
  let target = `${path}.blocked`;
  for (let count = 2; entryAt(target); count++) target = `${path}.blocked-${count}`;
  // The command may have made the folder read-only to keep its work in place.
  Deno.chmodSync(dirname(path), entryAt(dirname(path))!.mode! | 0o700);
  Deno.renameSync(path, target);
  const reason = policy.git || basename(path) !== ".git"
    ? "commands may not give git anything to run"
    : "making a repository needs a plan with `git: write`";
  return `sandbox: renamed ${relative(policy.workspace, path)} to ${basename(target)}: ${reason}`;
}
