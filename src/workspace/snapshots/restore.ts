/** Carries out a revert's steps. */

import { dirname, join } from "node:path";
import { InputError } from "../../base/errors.ts";
import { pacer } from "../../base/wait.ts";
import { inspect, systemReason, unlessMissing } from "../paths.ts";
import { type FileEntry, sameState, type TreeEntry } from "./entry.ts";
import { changesOnlyMode, isClosed, isSameHardLink, type Step } from "./restore_plan.ts";
import { statOf } from "./stat.ts";
import type { SnapshotStore } from "./store.ts";

/** Throws unless the store holds everything that the steps will destroy. */
export async function requireCopies(store: SnapshotStore, steps: Step[]): Promise<void> {
  const pause = pacer();
  for (const { path, now, wanted } of steps) {
    if (now?.kind !== "file" || changesOnlyMode(now, wanted) || await store.verify(now, pause)) continue;
    throw new InputError(
      `Nothing was restored: the stored copy of ${JSON.stringify(path)} is damaged. Try again, which stores a new one.`,
    );
  }
}

/** Each file is first written beside its place, as `draftName`. */
export async function restore(root: string, store: SnapshotStore, steps: Step[], draftName: string): Promise<void> {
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

  /** The run wrote through a hard link, so writing through it again restores the file under all its names. */
  const rewritten = new Set<number | undefined>();
  async function rewrite(absolute: string, now: TreeEntry | undefined, wanted: FileEntry): Promise<void> {
    if (rewritten.has(wanted.inode)) return;
    rewritten.add(wanted.inode);
    requireUnchanged(absolute, now);
    changeMode(absolute, wanted.mode | 0o200);
    using file = Deno.openSync(absolute, { write: true, truncate: true });
    if (!await store.verify(wanted, pause, file)) throw new Error("its stored copy is damaged");
    changeMode(absolute, wanted.mode);
  }

  function requireAsPlanned(absolute: string, now: TreeEntry | undefined): void {
    if (now?.kind !== "file" || !rewritten.has(now.inode)) requireUnchanged(absolute, now);
  }

  async function create(absolute: string, step: Step): Promise<void> {
    const { now, wanted } = step;
    if (wanted?.kind === "folder") {
      if (now?.kind !== "folder") Deno.mkdirSync(absolute, { mode: 0o700 });
      return;
    }
    if (wanted?.kind === "file" && changesOnlyMode(now, wanted)) return changeMode(absolute, wanted.mode);
    if (wanted?.kind === "file" && isSameHardLink(now, wanted)) return await rewrite(absolute, now, wanted);
    const draft = join(dirname(absolute), draftName);
    try {
      if (wanted?.kind === "link") Deno.symlinkSync(wanted.target, draft);
      if (wanted?.kind === "file") {
        using copy = Deno.openSync(draft, { createNew: true, write: true, mode: 0o600 });
        if (!await store.verify(wanted, pause, copy)) throw new Error("its stored copy is damaged");
        changeMode(draft, wanted.mode);
      }
      requireAsPlanned(absolute, needsRemoval(step) ? undefined : now);
      Deno.renameSync(draft, absolute);
    } finally {
      unlessMissing(() => Deno.removeSync(draft));
    }
  }

  await each(steps.filter(({ now }) => now?.kind === "folder" && isClosed(now)), (absolute) => {
    changeMode(absolute, Deno.lstatSync(absolute).mode! & 0o7777 | 0o700);
  });
  // A hard link that the run moved is the only way to its twin, so that is restored before the link goes.
  const linked = new Map(
    steps.flatMap(({ wanted }) => wanted?.kind === "file" && wanted.inode ? [[wanted.inode, wanted]] : []),
  );
  const moved = new Map<Step, FileEntry>();
  for (const step of steps) {
    const { now, wanted } = step;
    const original = now?.kind === "file" && linked.get(now.inode!);
    if (original && isSameHardLink(now, original) && !isSameHardLink(now, wanted) && !sameState(now, original)) {
      moved.set(step, original);
    }
  }
  await each([...moved.keys()], async (absolute, step) => {
    await rewrite(absolute, step.now, moved.get(step)!);
  });
  await each(steps.filter(needsRemoval).reverse(), (absolute, { now }) => {
    requireAsPlanned(absolute, now);
    Deno.removeSync(absolute);
  });
  await each(steps.filter(({ wanted }) => wanted), create);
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

/** The user may save a file while a long revert is under way, and no snapshot has that version. */
function requireUnchanged(absolute: string, expected: TreeEntry | undefined): void {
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
