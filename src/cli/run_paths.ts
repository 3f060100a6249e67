import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { NotFoundError } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { plainShellWord } from "../base/text.ts";
import type { RunView } from "../protocol/run_view.ts";
import { resolveRun } from "../service/history.ts";
import type { Service } from "../service/service.ts";

/** Inside the run's workspace a path is relative to the current folder, and elsewhere to the workspace. */
export function pathsAsMeant(given: string[], { workspace }: RunView): string[] {
  return isWithin(Deno.cwd(), workspace) ? given.map((path) => path && resolve(path)) : given;
}

/** With git, a path follows the command at once, so people leave out the run. */
export function resolveRunBeforePaths(service: Service, reference: string, command: "diff" | "undo"): string {
  try {
    return resolveRun(service, reference);
  } catch (error) {
    if (!(error instanceof NotFoundError) || reference === "last" || !existsSync(reference)) throw error;
    throw new NotFoundError(`Name the run before the path: agentcore ${command} last ${plainShellWord(reference)}`);
  }
}
