/** Carries out a revert's steps. */

import { dirname, join } from "node:path";
import { InputError } from "../../protocol/errors.ts";
import { pacer, type Pause } from "../../protocol/wait.ts";
import { inspect, systemReason, unlessMissing } from "../paths.ts";
import type { Entry } from "./entry.ts";
import { changesOnlyMode, isClosed, type Step } from "./restore_plan.ts";
import { statOf } from "./stat.ts";
import type { Store } from "./store.ts";

/** Throws unless the store holds everything that the steps will write, and everything that they will destroy. */
export async function checkContents(store: Store, steps: Step[]): Promise<void> {
  const pause = pacer();
  for (const { path, now, wanted } of steps) {
    if (changesOnlyMode(now, wanted)) continue;
    for (const entry of [now, wanted]) {
      if (entry?.kind !== "file" || await store.verify(entry.hash!, pause)) continue;
      const remedy = entry === now ? " Try again, which stores a new one." : "";
      throw new InputError(
        `Nothing was restored: the stored copy of ${JSON.stringify(path)} is missing or damaged.${remedy}`,
      );
    }
  }
}

/** Each file is first written beside its place, as `draftName`. */
export async function restore(root: string, store: Store, steps: Step[], draftName: string): Promise<void> {
  const pause = pacer();

  async function each(ordered: Step[], act: (absolute: string, step: Step) => Promise<void> | void): Promise<void> {
    for (const step of ordered) {
      await pause();
      try {
        const absolute = join(root, step.path);
        if (passesLink(dirname(absolute))) throw new Error("a link has replaced one of its folders");
        await act(absolute, step);
      } catch (cause) {
        const reason = systemReason(cause as Error);
        throw new InputError(`Stopped restoring at ${JSON.stringify(step.path)}: ${reason}. Run it again to finish.`, {
          cause,
        });
      }
    }
  }

  await each(steps.filter(({ now }) => now?.kind === "folder" && isClosed(now)), (absolute) => {
    changeMode(absolute, Deno.lstatSync(absolute).mode! & 0o7777 | 0o700);
  });
  await each(steps.filter(needsRemoval).reverse(), (absolute, { now }) => {
    requireUnchanged(absolute, now);
    Deno.removeSync(absolute);
  });
  await each(steps.filter(({ wanted }) => wanted), (absolute, step) => create(absolute, draftName, step, store, pause));
  await each(steps.filter(({ wanted }) => wanted?.kind === "folder").reverse(), (absolute, { wanted }) => {
    if (wanted?.kind === "folder") changeMode(absolute, wanted.mode);
  });
}

export function removeDrafts(root: string, steps: Step[], draftName: string): void {
  for (const folder of new Set(steps.map(({ path }) => join(root, dirname(path))))) {
    const draft = join(folder, draftName);
    if (inspect(draft) && !passesLink(folder)) Deno.removeSync(draft);
  }
}

/** A file or link is replaced by renaming, so the path is never empty in between. */
function needsRemoval({ now, wanted }: Step): boolean {
  return now !== undefined && (!wanted || (now.kind === "folder") !== (wanted.kind === "folder"));
}

async function create(absolute: string, draftName: string, step: Step, store: Store, pause: Pause): Promise<void> {
  const { now, wanted } = step;
  if (wanted?.kind === "folder") {
    if (now?.kind !== "folder") Deno.mkdirSync(absolute, { mode: 0o700 });
    return;
  }
  if (wanted?.kind === "file" && changesOnlyMode(now, wanted)) return changeMode(absolute, wanted.mode);
  const draft = join(dirname(absolute), draftName);
  try {
    if (wanted?.kind === "link") Deno.symlinkSync(wanted.target, draft);
    if (wanted?.kind === "file") {
      using copy = Deno.openSync(draft, { createNew: true, write: true, mode: 0o600 });
      if (!await store.verify(wanted.hash!, pause, copy)) throw new Error("its stored copy is damaged");
      changeMode(draft, wanted.mode);
    }
    requireUnchanged(absolute, needsRemoval(step) ? undefined : now);
    Deno.renameSync(draft, absolute);
  } finally {
    unlessMissing(() => Deno.removeSync(draft));
  }
}

/** The user may save a file while a long revert is under way, and no snapshot has that version. */
function requireUnchanged(absolute: string, expected: Entry | undefined): void {
  const info = inspect(absolute);
  if (!info?.isFile) return;
  const { size, mtimeMs } = statOf(info);
  if (expected?.kind !== "file" || expected.size !== size || expected.mtimeMs !== mtimeMs) {
    throw new Error("it changed meanwhile");
  }
}

function changeMode(absolute: string, mode: number): void {
  if (Deno.lstatSync(absolute).isSymlink) throw new Error("a link has replaced it");
  Deno.chmodSync(absolute, mode);
}

function passesLink(folder: string): boolean {
  return Deno.realPathSync(folder) !== folder;
}
