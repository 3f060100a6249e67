import { join } from "node:path";
import { InputError } from "../src/protocol/errors.ts";
import { entryAt, isWithin, realPath, smallText } from "./paths.ts";
import type { Rule } from "./rules.ts";
import type { Policy } from "./sandbox.ts";

/** The sandbox's folders inside the run's scratch folder. */
export interface Folders {
  /** The commands' HOME, which holds their caches. */
  home: string;
  tmp: string;
  /** Read-only to commands. Only an install writes here. */
  packages: string;
  /** One read-only folder for each running command, with its script and files. */
  commands: string;
  /** What a backend keeps for itself. */
  backend: string;
}

/** The policy with links resolved, since mounts and permissions go by real paths. Makes the run's folders. */
export function settle(policy: Policy): Policy {
  for (const folder of [policy.scratch, policy.inputs]) Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const workspace = realPath(policy.workspace);
  const home = Deno.realPathSync(policy.home);
  if (!workspace) throw new InputError(`Cannot open a sandbox in ${policy.workspace}: there is no such folder`);
  if (workspace === "/" || workspace === home) {
    throw new InputError(`Cannot open a sandbox in ${workspace}: choose a folder of your own with --workspace`);
  }
  const [scratch, inputs] = [Deno.realPathSync(policy.scratch), Deno.realPathSync(policy.inputs)];
  // In a cloned repository, .venv could be a link to any folder.
  const isVenv = policy.venv && ["pyvenv.cfg", "conda-meta"].some((name) => entryAt(join(policy.venv!, name)));
  return { ...policy, workspace, home, scratch, inputs, venv: isVenv ? realPath(policy.venv!) : undefined };
}

export function makeFolders(scratch: string): Folders {
  const make = (name: string): string => {
    Deno.mkdirSync(join(scratch, name), { recursive: true, mode: 0o700 });
    return join(scratch, name);
  };
  const [home, tmp, packages] = [make("home"), make("tmp"), make("packages")];
  for (const name of ["packages/python", "packages/node_modules"]) make(name);
  return { home, tmp, packages, commands: make("commands"), backend: make("backend") };
}

/** A commit needs the user's name and address. Their other git settings may hold credentials. */
export function copyGitIdentity({ HOME = "/nonexistent" }: Record<string, string>, folders: Folders): void {
  const settings = [".config/git/config", ".gitconfig"].map((name) => smallText(join(HOME, name))).join("\n");
  const lines = settings.split(/^\s*\[/m).filter((section) => section.startsWith("user]"))
    .flatMap((section) => section.match(/^\s*(name|email)\s*=.*$/gm) ?? []);
  // On a resumed run, a command may have left a link there.
  const path = join(folders.home, ".gitconfig");
  if (!entryAt(path)) Deno.writeTextFileSync(path, ["[user]", ...lines, ""].join("\n"), { createNew: true });
}

/** Read-only rules for those of `paths` that exist outside the workspace and agentcore's data. */
export function readable(paths: string[], policy: Policy): Rule[] {
  return paths.flatMap((given): Rule[] => {
    const path = realPath(given);
    if (!path || path === "/" || isWithin(path, policy.workspace) || isWithin(path, policy.home)) return [];
    const linked = given !== path && !isWithin(given, policy.workspace);
    return [{ path, access: "read" }, ...(linked ? [{ path: given, access: "read", source: path } as const] : [])];
  });
}

function writable(paths: string[]): Rule[] {
  return paths.flatMap((given): Rule[] => {
    const path = realPath(given);
    if (!path || path === "/") return [];
    return [
      { path, access: "write" },
      ...(given === path ? [] : [{ path: given, access: "write", source: path } as const]),
    ];
  });
}

/** What the commands of a run see on every backend. */
export function runRules(policy: Policy, folders: Folders): Rule[] {
  return [
    ...readable(policy.settings.read_paths, policy),
    { path: "/tmp", access: "write", source: folders.tmp },
    // Node looks for packages in every folder above the importing file.
    { path: "/node_modules", access: "read", source: join(folders.packages, "node_modules") },
    { path: policy.workspace, access: policy.write ? "write" : "read", shownAt: policy.workspaceAt },
    ...policy.mounts ?? [],
    ...writable(policy.writePaths ?? []),
    { path: policy.home, access: "hidden" },
    { path: policy.inputs, access: "read" },
    { path: folders.home, access: "write" },
    { path: folders.packages, access: "read" },
    ...(policy.venv ? [{ path: policy.venv, access: "read" } as const] : []),
  ];
}
