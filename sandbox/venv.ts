import { join } from "node:path";
import { entryAt, realPath } from "./paths.ts";
import type { SandboxPolicy } from "./sandbox.ts";

/** In a cloned repository, .venv could be a link to any folder. */
export const isVenv = (folder: string): boolean =>
  entryAt(folder) !== undefined && ["pyvenv.cfg", "conda-meta"].some((name) => entryAt(join(folder, name)));

/** The virtual environment that a command gets now: the project's, else one that the workspace has or was just given. */
export function venvOf({ venv, workspace, userEnvironment }: SandboxPolicy): string | undefined {
  if (venv || !userEnvironment) return venv;
  const found = [".venv", "venv"].map((name) => join(workspace, name)).find(isVenv);
  return found && realPath(found);
}
