/** Where a model's commands will run: the system, the shell and the git repository. */
import { dirname, join, relative, resolve } from "node:path";
import { entryAt, smallText } from "../../sandbox/paths.ts";

const LINUX = "Commands run on Linux, in bash, each in a new shell.";
const MACOS = "Commands run on macOS, in bash 3.2, each in a new shell. The tools are BSD's (sed -i '', date, stat). " +
  "There is no timeout, setsid or /proc. Use python3, and $TMPDIR in place of /tmp.";

/** What git leaves in its folder while it waits for the user. */
const UNFINISHED = {
  "MERGE_HEAD": "merge",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  "CHERRY_PICK_HEAD": "cherry-pick",
  "REVERT_HEAD": "revert",
};

/** Docker runs Linux on every host. */
export function describeSystem(backend: string, os: string = Deno.build.os): string {
  return os === "darwin" && backend !== "docker" ? MACOS : LINUX;
}

/** It reads git's files and never runs git, since a repository's settings can make git run any program. */
export function describeRepository(workspace: string): string {
  let root = workspace;
  while (!entryAt(join(root, ".git"))) {
    if (root === dirname(root)) return "The folder is not in a git repository.";
    root = dirname(root);
  }
  // In a linked work tree or a submodule, .git is a file that names the real folder.
  const folder = resolve(root, /^gitdir: (.+)/.exec(smallText(join(root, ".git")))?.[1] ?? ".git");
  const head = smallText(join(folder, "HEAD"));
  const branch = /^ref: refs\/heads\/(\S{1,200})\s*$/.exec(head)?.[1];
  const commit = /^[\da-f]{40}/.exec(head)?.[0].slice(0, 10);
  const unfinished = Object.entries(UNFINISHED).find(([name]) => entryAt(join(folder, name)))?.[1];
  return [
    root === workspace
      ? "The folder is a git repository"
      : `The folder is ${relative(root, workspace)}/ in a git repository`,
    branch ? `, on branch ${branch}` : commit ? `, with HEAD detached at ${commit}` : "",
    unfinished ? `, in the middle of a ${unfinished}` : "",
    ". Run git status --short before you edit, to see the user's uncommitted work. Commit only yours, and only if asked.",
  ].join("");
}
