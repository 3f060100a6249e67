/**
 * Keeps commands from planting what the user's git, editor or shell would run later, outside the sandbox. What exists
 * is made read-only. A path that does not exist yet could only be protected by a placeholder, so it is renamed
 * afterwards instead.
 */
import { basename, dirname, join, relative } from "node:path";
import { controlsOf } from "./git/repository.ts";
import { searcher } from "./guard_search.ts";
import { entriesOf, entryAt, isWithin, linksAndTarget, realPath, smallText } from "./paths.ts";
import type { Rule } from "./rules.ts";
import type { SandboxPolicy } from "./sandbox.ts";

/** The lines that `git init` and `git clone` write, none of which names a program. */
const PLAIN_CONFIG_LINE = new RegExp(
  '^(|\\[(core|user|extensions|(remote|branch) "[\\w./-]+")\\]|\\t(' +
    "(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|objectformat|" +
    "name|email|remote|merge) = [\\p{L}\\w .@+/-]+|fetch = [\\w+*:./-]+|url = (https://|/)[\\w.@:~/-]+))$",
  "u",
);

const MAX_SWEEPS = 50;

export const GUARD_REASONS = {
  repository: ".git is read-only without `git: write`. Ask for that with request_permission.",
  control: "git's hooks and config never change.",
  runByGit: "git is set to run or include it, outside the sandbox, so only the user can change it.",
  autoRun: "an editor, a shell or another agent runs it outside the sandbox. Use write_file or edit_file, which ask.",
};

interface Guarded {
  reason: string;
  identity: string;
}

export interface FolderGuard {
  /** The rules that a command would get now. */
  rules(): Rule[];
  /** Call before a command starts. Returns its rules. */
  begin(background?: boolean): Rule[];
  /** Call when the command has ended. Returns a note for each thing that had to be set aside. */
  end(background?: boolean): string[];
  /** A person has approved of this file, so it is not taken for the work of a command that is running. */
  accept(path: string): void;
}

/** `gitFolders` lie outside the workspace, and may be written when the policy allows git. */
export function guardFolder(policy: SandboxPolicy, workspace: string, gitFolders: string[] = []): FolderGuard {
  const search = searcher({ ...policy, workspace });
  const running = { foreground: 0, background: 0 };
  const accepted = new Set<string>();
  const notes: string[] = [];
  let before: { guarded: Map<string, Guarded>; runByGit: string[]; atMs: number; git: boolean };

  function scan(): typeof before {
    const atMs = Date.now();
    const { repositories, runByGit, autoRun } = search();
    const guarded = new Map<string, Guarded>();
    const add = (paths: string[], reason: string): void => {
      for (const path of paths) {
        const identity = guarded.get(path)?.identity ?? identify(path);
        if (identity) guarded.set(path, { reason, identity });
      }
    };
    const inside = (path: string): boolean =>
      path !== workspace && isWithin(path, workspace) && !isWithin(path, policy.home);
    const folders = repositories.flatMap((it) => [it.gitFolder, it.commonFolder]).filter(inside);
    const dotGits = repositories.map(({ top }) => join(top, ".git"));
    const controls = [...new Set([...folders, ...gitFolders])].flatMap(controlsOf);
    add(autoRun, GUARD_REASONS.autoRun);
    add(runByGit, GUARD_REASONS.runByGit);
    // Hooks are often a link to a folder of scripts, and a .git that is a file says where the hooks are.
    add(controls.flatMap((path) => realPath(path) ?? []).filter(inside), GUARD_REASONS.runByGit);
    add([...controls, ...dotGits.filter((path) => !entryAt(path)?.isDirectory)], GUARD_REASONS.control);
    if (!policy.git) add([...dotGits, ...folders], GUARD_REASONS.repository);
    return { guarded, runByGit, atMs, git: policy.git };
  }

  function isPlanted(path: string, { identity, reason }: Guarded): boolean {
    if (before.guarded.get(path)?.identity === identity) return false;
    if ([...accepted].some((file) => isWithin(file, path))) return false;
    // One of the user's files may only now have come into view, because their settings changed.
    const wasOutOfView = reason === GUARD_REASONS.runByGit && !before.runByGit.includes(path);
    if (wasOutOfView && (entryAt(path)?.ctime?.getTime() ?? 0) < before.atMs - 1000) return false;
    if (reason === GUARD_REASONS.repository) return basename(path) === ".git" && !before.git;
    return !isHarmless(path, reason);
  }

  /** Sets aside what has appeared since the last scan. Returns a new scan, without what a command is still planting. */
  function sweep(roundsLeft = MAX_SWEEPS): typeof before {
    const now = scan();
    const planted = [...now.guarded].filter((entry) => isPlanted(...entry));
    // A new config or link can name any file of the user's. Those go first, and what they named is then not touched.
    const first = [
      planted.filter(([, { reason }]) => reason === GUARD_REASONS.repository),
      planted.filter(([, { reason }]) => reason === GUARD_REASONS.control),
      planted.filter(([, { identity }]) => identity.startsWith("link")),
      planted,
    ].find((group) => group.length > 0);
    const earlierNotes = notes.length;
    for (const [path, { reason }] of first ?? []) {
      // A path inside a folder that was set aside has moved with it.
      if (!entryAt(path) || linksAndTarget(dirname(path)).length > 1) continue;
      notes.push(`sandbox: renamed ${relative(workspace, path)} to ${setAside(path)}: ${reason}`);
    }
    if (notes.length > earlierNotes && roundsLeft > 0) return sweep(roundsLeft - 1);
    for (const [path] of planted) now.guarded.delete(path);
    return now;
  }

  function rules(): Rule[] {
    // What a command in the foreground is still making is judged when it has ended.
    if (running.foreground === 0) {
      before = running.background > 0 ? sweep() : scan();
      for (const path of accepted) if (entryAt(path)) accepted.delete(path);
    }
    const mountable = [...before.guarded].filter(([, { identity }]) => !identity.startsWith("link"));
    return mountable.map(([path, { reason }]) => ({ path, access: "read", reason }));
  }

  return {
    rules,
    begin(background) {
      const found = rules();
      running[background ? "background" : "foreground"]++;
      return found;
    },
    end(background) {
      running[background ? "background" : "foreground"]--;
      if (running.foreground === 0) sweep();
      return notes.splice(0);
    },
    accept: (path) => void accepted.add(path),
  };
}

/** A link cannot be made read-only, and its successor may get the same inode. */
function identify(path: string): string | undefined {
  const entry = entryAt(path);
  return entry && (entry.isSymlink ? `link ${Deno.readLinkSync(path)}` : entry.isDirectory ? "folder" : "file");
}

function isHarmless(path: string, reason: string): boolean {
  const entry = entryAt(path);
  if (reason !== GUARD_REASONS.control) return false;
  if (basename(path) === "hooks" && entry?.isDirectory) {
    return (entry.mode! & 0o400) !== 0 && entriesOf(path).every(({ name }) => name.endsWith(".sample"));
  }
  const text = basename(path) === "config" && entry?.isFile ? smallText(path) : "";
  return text !== "" && text.split("\n").every((line) => PLAIN_CONFIG_LINE.test(line));
}

/** Returns the new name. */
function setAside(path: string): string {
  let target = `${path}.blocked`;
  for (let count = 2; entryAt(target); count++) target = `${path}.blocked-${count}`;
  // The command may have made the folder read-only to keep its work in place.
  Deno.chmodSync(dirname(path), entryAt(dirname(path))!.mode! | 0o700);
  Deno.renameSync(path, target);
  return basename(target);
}
