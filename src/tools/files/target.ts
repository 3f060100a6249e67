/** What the file tools share: confining a path, checking what is there, and wording failures for the caller. */

import { dirname } from "node:path";
import * as z from "zod";
import { ToolError } from "../../base/errors.ts";
import { inspect, isSystemError, systemReason } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { withDraft } from "./draft.ts";
import { findLookAlike, spelt, suggest } from "./names.ts";

export const pathParameter = z.string().min(1).describe("A bare name, such as notes.txt");

export interface FileTarget {
  /** Absolute and confined. */
  real: string;
  /** Absent if nothing is there. */
  info?: Deno.FileInfo;
  fail(reason: string): ToolError;
  /** The failure for a path with nothing at it, naming what the caller may have meant. */
  missing(): ToolError;
}

const MAX_WHOLE_MB = 100;
const ACCESS = { read: "read", list: "read", write: "write", edit: "write", delete: "delete" } as const;

/** The last queued change of each file, so that parallel edits do not overwrite one another. */
const queues = new Map<string, Promise<unknown>>();

export async function withTarget<T>(
  workspace: Workspace,
  verb: keyof typeof ACCESS,
  given: string,
  work: (target: FileTarget) => Promise<T>,
): Promise<T> {
  // A slip in a name must never replace or delete another file, so those two only spell the name out.
  const path = verb === "write" || verb === "delete" ? given : await findLookAlike(workspace, given);
  const real = await workspace.resolve(path, ACCESS[verb]);
  const fail = (reason: string): ToolError => new ToolError(`Cannot ${verb} ${spelt(path)}: ${reason}`);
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
export function requireFile({ info, fail, missing }: FileTarget): Deno.FileInfo {
  if (!info) throw missing();
  if (info.isDirectory) throw fail("it is a folder. Name a file; list_files shows what a folder holds.");
  if (!info.isFile) throw fail("it is a pipe, socket or device, not a file.");
  return info;
}

export function readWhole(target: FileTarget, signal: AbortSignal): Promise<Uint8Array> {
  if (requireFile(target).size > MAX_WHOLE_MB * 2 ** 20) {
    throw target.fail(`it is larger than ${MAX_WHOLE_MB} MB. Use a command or code.`);
  }
  return Deno.readFile(target.real, { signal });
}

/** Renames a new file into place: nobody sees half of it, and a hard link to a file outside is not written through. */
export async function replaceContent(target: FileTarget, bytes: Uint8Array, signal: AbortSignal): Promise<void> {
  const old = target.info && requireFile(target);
  if (old && !(old.mode! & 0o222)) throw target.fail("the file is read-only.");
  const folder = dirname(target.real);
  await Deno.mkdir(folder, { recursive: true }).catch((error) => {
    const blocked = error instanceof Deno.errors.AlreadyExists || error instanceof Deno.errors.NotADirectory;
    throw blocked ? target.fail("one of its folders is a file.") : error;
  });
  await withDraft(folder, async (draft) => {
    await Deno.writeFile(draft, bytes, { createNew: true, mode: old ? 0o600 : undefined });
    if (old) {
      await Deno.chown(draft, old.uid, old.gid).catch(() => {}); // Only root may give a file away.
      await Deno.chmod(draft, old.mode! & 0o777);
    }
    signal.throwIfAborted();
    await Deno.rename(draft, target.real);
  });
}
