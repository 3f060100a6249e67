/** What the file tools share: confining a path, checking what is there, and wording failures for the caller. */

import { basename, dirname, join, relative } from "node:path";
import * as z from "zod";
import { ToolError } from "../../protocol/errors.ts";
import { isWithin } from "../../protocol/paths.ts";
import { inspect, isSystemError, systemReason } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export const pathParameter = z.string().min(1).describe("A bare name, such as notes.txt");

export interface Target {
  /** Absolute and confined. */
  real: string;
  /** Absent if nothing is there. */
  info?: Deno.FileInfo;
  fail(reason: string): ToolError;
  /** The failure for a path with nothing at it, naming what the caller may have meant. */
  missing(): ToolError;
}

const ACCESS = { read: "read", list: "read", write: "write", edit: "write", delete: "delete" } as const;

/** The last queued change of each file, so that parallel edits do not overwrite one another. */
const queues = new Map<string, Promise<unknown>>();

export async function withTarget<T>(
  workspace: Workspace,
  verb: keyof typeof ACCESS,
  path: string,
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const real = await workspace.resolve(path, ACCESS[verb]);
  const fail = (reason: string): ToolError => new ToolError(`Cannot ${verb} ${JSON.stringify(path)}: ${reason}`);
  const missing = (): ToolError => fail(`it does not exist.${suggest(workspace.root, real)}`);

  async function attempt(): Promise<T> {
    try {
      // A command may have put a link on the way while this call waited its turn.
      if (await workspace.resolve(path, ACCESS[verb]) !== real) throw fail("it was moved meanwhile. Try again.");
      return await work({ real, info: inspect(real), fail, missing });
    } catch (error) {
      throw isSystemError(error) ? fail(`${systemReason(error)}.`) : error;
    }
  }

  if (ACCESS[verb] === "read") return attempt();
  const turn = (queues.get(real) ?? Promise.resolve()).then(attempt, attempt);
  queues.set(real, turn);
  try {
    return await turn;
  } finally {
    if (queues.get(real) === turn) queues.delete(real);
  }
}

/** Opening a pipe or a device could block for ever, so only plain files pass. */
export function requireFile({ info, fail, missing }: Target): Deno.FileInfo {
  if (!info) throw missing();
  if (info.isDirectory) throw fail("it is a folder. Name a file; list_files shows what a folder holds.");
  if (!info.isFile) throw fail("it is a pipe, socket or device, not a file.");
  return info;
}

/** The names most like the missing one, from the nearest folder that exists. */
function suggest(root: string, real: string): string {
  if (!isWithin(real, root) || real === root) return "";
  const folder = dirname(real);
  if (!inspect(folder)?.isDirectory) return suggest(root, folder);
  const wanted = letterPairs(basename(real));
  const ranked = Array.from(Deno.readDirSync(folder), ({ name }) => {
    const pairs = letterPairs(name);
    return { name, likeness: pairs.intersection(wanted).size / pairs.union(wanted).size };
  }).sort((a, b) => b.likeness - a.likeness || a.name.localeCompare(b.name));
  const names = ranked.slice(0, 5).map(({ name }) => JSON.stringify(relative(root, join(folder, name))));
  return names.length > 0 ? ` The closest names are ${names.join(", ")}.` : "";
}

function letterPairs(name: string): Set<string> {
  const padded = ` ${name.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}
