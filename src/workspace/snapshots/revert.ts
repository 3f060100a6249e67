import { InputError } from "../../base/errors.ts";
import { toolCacheOf } from "../../base/tool_caches.ts";
import { pacer } from "../../base/wait.ts";
import type { Omission } from "../../protocol/approval.ts";
import type { Edit, NetEdit } from "./compare.ts";
import { byPath, childPath, isUnder, ROOT, sameContent, sameState } from "./entry.ts";
import { combine, editsOf, isInGit, lastStretchOf, selected } from "./history.ts";
import { hashOf } from "./io.ts";
import { TURNED_OFF } from "./record.ts";
import { removeDrafts, requireCopies, restore } from "./restore.ts";
import { isSameHardLink, planRestore, type Step, Tree } from "./restore_plan.ts";
import type { Scope } from "./scan.ts";
import type { SnapshotStore, WriteSpan } from "./store.ts";
import { type Taken, Tracker } from "./take.ts";

export const INTENT_PREFIX = "undoing-";

const DOUBTFUL = "it changed after the run was last seen alive, so the change may be yours; name it to undo it";
const IN_BACKGROUND = "it changed between two calls while a background command ran, and was taken for the run's";
const INTERLEAVED =
  "you saved it between two of the run's edits; to get that version, undo the undo and then undo this path alone";
const DAMAGED = "its stored copy is missing or damaged";

export interface RevertOptions {
  /** Overwrite what the user has changed since. */
  force?: boolean;
  /** Only these files and folders, relative to the workspace. */
  paths?: string[];
  /** Stores the revert's own span. Until it has returned, the revert counts as interrupted. */
  record?(span: WriteSpan): Promise<void>;
  /** Called once no conflict is found. It must call `restore`, or throw. It takes the place of `record`. */
  around?(restore: () => Promise<WriteSpan>): Promise<void>;
}

export interface Reverted {
  span: WriteSpan;
  /** What is not as it was before the spans, and why. */
  unrestorable: Omission[];
  /** Where it had to guess whose change it was, and nothing is at risk if it guessed wrong. */
  unsure: Omission[];
}

const MAX_NAMED_PATHS = 20;

export class ConflictError extends InputError {
  override name = "ConflictError";

  constructor(readonly paths: string[], savedBetweenEdits = false) {
    const named = paths.slice(0, MAX_NAMED_PATHS).map((path) => JSON.stringify(path)).join(", ");
    const more = paths.length > MAX_NAMED_PATHS ? ` and ${paths.length - MAX_NAMED_PATHS} more` : "";
    const hint = savedBetweenEdits ? " Undoing a file by its name brings back what you saved during the run." : "";
    super(
      `Nothing was restored, because it would overwrite later changes to ${named}${more}. --force overrides this.${hint}`,
    );
  }
}

export async function revert(
  workspace: Scope,
  store: SnapshotStore,
  spans: WriteSpan[],
  { force = false, paths, record, around }: RevertOptions,
): Promise<Reverted> {
  const starts = spans.map((span) => store.ends(span).start);
  if (starts.some(({ stored }) => !stored)) {
    throw new InputError("Cannot restore files: no copies were kept, because snapshots.enabled was false.");
  }
  if (!workspace.settings.enabled) {
    throw new InputError(`Cannot restore files while ${TURNED_OFF}: what they replace could not be kept.`);
  }
  const git = workspace.isRepository ? ROOT : ".git";
  const doubts: Edit[] = [];
  const edits = editsOf(store, spans, (edit) => {
    const counts = !edit.doubtful || paths?.includes(edit.path) || (force && !edit.to);
    if (!counts && (paths?.some((named) => isUnder(edit.path, named)) ?? true)) doubts.push(edit);
    return Boolean(counts);
  });
  const all = withoutNewGitObjects(combine(edits), git);
  const interleaved = new Map(
    combine(edits.filter(({ span }) => !span?.revert)).filter(({ stretches }) => stretches.length > 1)
      .map((edit) => [edit.path, lastStretchOf(edit)]),
  );
  // A file that the user saved between two of the run's edits goes back to their version if they name it.
  const wanted = selected(all, paths)
    .map((edit) => !force && paths?.includes(edit.path) && interleaved.get(edit.path) || edit);
  const essential = new Set(all.map(({ path }) => path));
  const tracker = new Tracker({ ...workspace, essential }, store);
  const take = (): Promise<Taken> => tracker.take({ git: all.some(({ path }) => isInGit(path)) });
  const intent = INTENT_PREFIX + hashOf(spans.map(({ before, after }) => before + after).join()).slice(0, 16);
  await rollBack(workspace.root, store, take, intent);

  const before = await take();
  const current = new Tree(store, before.root);
  const { history, withheld } = await restorable(store, { all, wanted }, current, force);
  const earlier = starts[0] && new Tree(store, starts[0].root);
  const { steps, unrestorable, ...plan } = planRestore(
    history.filter((edit) => !isRenewedCache(edit, current)),
    current,
    earlier,
  );
  // Git rewrites its index even for `git status`, so a change there is no sign of the user's work.
  const conflicts = plan.conflicts.filter((path) =>
    !(isUnder(path, git) && /(^|\/)index$/.test(path) && !/\brefs\//.test(path))
  );
  if (conflicts.length > 0 && !force) {
    throw new ConflictError(conflicts, conflicts.some((path) => interleaved.has(path)));
  }
  await requireCopies(store, steps);

  const span = { before: before.id, after: before.id };
  async function carryOut(): Promise<WriteSpan> {
    store.writeRecord(intent, steps);
    await restore(workspace.root, store, steps, draftName(intent));
    return Object.assign(span, { after: (await take()).id });
  }
  await (around ? around(carryOut) : carryOut().then(record));
  store.removeRecord(intent);

  const restored = new Set(steps.map(({ path }) => path));
  const open = doubts.filter(({ path, from }) => !sameState(current.at(path), from));
  const named = (list: Edit[], reason: string): Omission[] =>
    [...new Set(list.map(({ path }) => path))].map((path) => ({ path, reason }));
  return {
    span,
    unrestorable: [...unrestorable, ...withheld, ...named(open.filter(({ from }) => from), DOUBTFUL)].sort(byPath),
    unsure: [
      ...named(open.filter(({ from }) => !from), DOUBTFUL),
      ...named(edits.filter(({ path, span }) => span?.background && restored.has(path)), IN_BACKGROUND),
      ...named([...interleaved.values()].filter(({ path }) => force && restored.has(path)), INTERLEAVED),
    ].sort(byPath),
  };
}

/** Running the tests again rewrites their cache. Such a file stays as it is, and does not hold up the rest. */
function isRenewedCache({ path, to, stretches }: NetEdit, current: Tree): boolean {
  return toolCacheOf(path) !== undefined && (stretches.length > 1 || !sameState(current.at(path), to));
}

/** The objects that a run added to a repository do no harm, and the user's later commits may need them. */
function withoutNewGitObjects(history: NetEdit[], git: string): NetEdit[] {
  if (history.some(({ path, from }) => path === git && !from)) return history;
  return history.filter(({ path, from }) => from || !isUnder(path, childPath(git, "objects")));
}

/**
 * Leaves out the files whose copy is damaged. If any file cannot come back, the files that the run made stay too, since
 * one of them may be all that is left of it, as after `gzip` or `mv`.
 */
async function restorable(
  store: SnapshotStore,
  { all, wanted }: { all: NetEdit[]; wanted: NetEdit[] },
  current: Tree,
  force: boolean,
): Promise<{ history: NetEdit[]; withheld: Omission[] }> {
  const pause = pacer();
  const lost = new Set<string>();
  for (const { path, from } of new Set([...all, ...wanted])) {
    const now = current.at(path);
    if (from?.kind !== "file" || (now?.kind === "file" && sameContent(now, from))) continue;
    if (from.omitted || !await store.verify(from, pause)) lost.add(path);
  }
  const [firstLost] = lost;
  function reasonToWithhold({ path, from, to }: NetEdit): string | undefined {
    if (lost.has(path) && !from?.omitted) return DAMAGED;
    const isNew = !from && to?.kind === "file" && current.at(path) !== undefined;
    if (firstLost === undefined || !isNew || (force && !to.omitted)) return;
    return `left in place, since it may hold what is left of ${firstLost}`;
  }
  const withheld: Omission[] = [];
  const history = wanted.filter((edit) => {
    const reason = reasonToWithhold(edit);
    if (reason) withheld.push({ path: edit.path, reason });
    return !reason;
  });
  return { history, withheld };
}

/** The same in each attempt, so that a draft left by a kill can be found again. */
function draftName(intent: string): string {
  return `.agentcore-${intent}.tmp`;
}

/**
 * Takes back what an interrupted revert did. If it were continued, its half-done steps would look like the user's
 * edits, and the span that it returns would lead back to a half-restored workspace.
 */
async function rollBack(root: string, store: SnapshotStore, take: () => Promise<Taken>, intent: string): Promise<void> {
  const begun = store.readRecord<Step[]>(intent);
  if (!begun) return;
  removeDrafts(root, begun, draftName(intent));
  const current = new Tree(store, (await take()).root);
  const history = begun.flatMap(({ path, now: from, wanted }) => {
    const to = current.at(path);
    const halfway = to?.kind === "folder"
      ? from?.kind === "folder" || wanted?.kind === "folder"
      : to
      ? isSameHardLink(to, wanted)
      : from?.kind !== wanted?.kind;
    return halfway || sameState(to, wanted) ? [{ path, from, to, stretches: [] }] : [];
  });
  const { steps, conflicts } = planRestore(history, current);
  if (conflicts.length > 0) return; // The user has since removed a folder. The main revert deals with that.
  await requireCopies(store, steps);
  // Folders that only these steps open must be closed again too, if this is interrupted in turn.
  const known = new Set(begun.map(({ path }) => path));
  store.writeRecord(intent, [...begun, ...steps.filter(({ path }) => !known.has(path))].sort(byPath));
  await restore(root, store, steps, draftName(intent));
  store.removeRecord(intent);
}
