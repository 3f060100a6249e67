import { join } from "node:path";
import { InputError } from "../src/base/errors.ts";
import { isWithin, realPath } from "./paths.ts";
import type { Rule } from "./rules.ts";
import type { SandboxPolicy } from "./sandbox.ts";
import { isVenv } from "./venv.ts";

const VENV_REASON = "the virtual environment is read-only. Use install_packages.";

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
export function resolvePolicy(policy: SandboxPolicy): SandboxPolicy {
  for (const folder of [policy.scratch, policy.inputs]) Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const workspace = realPath(policy.workspace);
  const home = Deno.realPathSync(policy.home);
  if (!workspace) throw new InputError(`Cannot open a sandbox in ${policy.workspace}: there is no such folder`);
  if (workspace === "/" || workspace === home) {
    throw new InputError(`Cannot open a sandbox in ${workspace}: choose a folder of your own with --workspace`);
  }
  const [scratch, inputs] = [Deno.realPathSync(policy.scratch), Deno.realPathSync(policy.inputs)];
  const venv = policy.venv && isVenv(policy.venv) ? realPath(policy.venv) : undefined;
  return { ...policy, workspace, home, scratch, inputs, venv };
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

/** Read-only rules for those of `paths` that exist outside the workspace and agentcore's data. */
export function readable(paths: string[], policy: SandboxPolicy): Rule[] {
  return paths.flatMap((given): Rule[] => {
    const path = realPath(given);
    // Settings are often turned off by naming /dev/null. Every sandbox has it, and a mount over it could not be opened.
    if (!path || path === "/" || path === "/dev/null") return [];
    if (isWithin(path, policy.workspace) || isWithin(path, policy.home)) return [];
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
export function runRules(policy: SandboxPolicy, folders: Folders): Rule[] {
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
    ...(policy.venv ? [{ path: policy.venv, access: "read", reason: VENV_REASON } as const] : []),
  ];
}
