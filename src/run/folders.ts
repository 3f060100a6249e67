import { join } from "node:path";
import type { RunView } from "../protocol/run_view.ts";

/** Forks share the folder of their family, since they go on from its outputs and attachments. */
export function runFolder(home: string, family: string): string {
  return join(home, "runs", family);
}

/** The sandbox's private home and packages. */
export function scratchFolder(home: string, { family, id }: RunView): string {
  return join(runFolder(home, family), `scratch-${id}`);
}
