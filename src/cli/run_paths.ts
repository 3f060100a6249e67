import { resolve } from "node:path";
import { isWithin } from "../base/paths.ts";
import type { RunView } from "../protocol/run_view.ts";

/** Inside the run's workspace a path is relative to the current folder, and elsewhere to the workspace. */
export function pathsAsMeant(given: string[], { workspace }: RunView): string[] {
  return isWithin(Deno.cwd(), workspace) ? given.map((path) => path && resolve(path)) : given;
}
