import type { Omission } from "../../protocol/approval.ts";
import { InputError } from "../../protocol/errors.ts";
import { ConflictError, type Span } from "../snapshot_types.ts";
import { editsIn } from "./compare.ts";
import { byPath, sameState } from "./entry.ts";
import { combine } from "./history.ts";
import { hashOf } from "./io.ts";
import { TURNED_OFF } from "./record.ts";
import { checkContents, removeDrafts, restore } from "./restore.ts";
import { planRestore, type Step, Tree } from "./restore_plan.ts";
import type { Scope } from "./scan.ts";
import type { Store } from "./store.ts";
import { take } from "./take.ts";

export const INTENT_PREFIX = "undoing-";

const DOUBTFUL = "it seems to have been deleted after the run was killed; --force restores it";

export async function revert(
  scope: Scope,
  store: Store,
  spans: Span[],
  force: boolean,
): Promise<{ span: Span; unrestorable: Omission[] }> {
  const starts = spans.map((span) => store.ends(span).start);
  if (starts.some(({ stored }) => !stored)) {
    throw new InputError("Cannot restore files: no copies were kept, because snapshots.enabled was false.");
  }
  if (!scope.settings.enabled) {
    throw new InputError(`Cannot restore files while ${TURNED_OFF}: what they replace could not be kept.`);
  }
  const edits = spans.flatMap((span) => editsIn(store, span));
  const intent = INTENT_PREFIX + hashOf(spans.map(({ before, after }) => before + after).join()).slice(0, 16);
  await rollBack(scope, store, intent);

  const before = await take(scope, store);
  const current = new Tree(store, before.root);
  const history = combine(edits.filter(({ doubtful }) => force || !doubtful));
  const { steps, conflicts, unrestorable } = planRestore(
    history,
    current,
    starts[0] && new Tree(store, starts[0].root),
  );
  if (conflicts.length > 0 && !force) throw new ConflictError(conflicts);
  await checkContents(store, steps);

  store.writeRecord(intent, steps);
  await restore(scope.root, store, steps, draftName(intent));
  const after = await take(scope, store);
  store.removeRecord(intent);

  for (const { path, doubtful } of edits) if (doubtful && !force) unrestorable.push({ path, reason: DOUBTFUL });
  return { span: { before: before.id, after: after.id }, unrestorable: unrestorable.sort(byPath) };
}

/** The same in each attempt, so that a draft left by a kill can be found again. */
function draftName(intent: string): string {
  return `.agentcore-${intent}.tmp`;
}

/**
 * Takes back what an interrupted revert did. Were it simply continued, its half-done steps would look like the user's
 * edits, and the span that it returns would lead back to a half-restored workspace.
 */
async function rollBack(scope: Scope, store: Store, intent: string): Promise<void> {
  const begun = store.readRecord<Step[]>(intent);
  if (!begun) return;
  removeDrafts(scope.root, begun, draftName(intent));
  const current = new Tree(store, (await take(scope, store)).root);
  const history = begun.flatMap(({ path, now: from, wanted }) => {
    const to = current.at(path);
    const halfway = to?.kind === "folder"
      ? from?.kind === "folder" || wanted?.kind === "folder"
      : !to && from?.kind !== wanted?.kind;
    return halfway || sameState(to, wanted) ? [{ path, from, to, stretches: [] }] : [];
  });
  const { steps, conflicts } = planRestore(history, current);
  if (conflicts.length > 0) return; // The user has since removed a folder. The revert proper deals with that.
  await checkContents(store, steps);
  // Folders that only these steps open must be closed again too, if this is interrupted in turn.
  const known = new Set(begun.map(({ path }) => path));
  store.writeRecord(intent, [...begun, ...steps.filter(({ path }) => !known.has(path))].sort(byPath));
  await restore(scope.root, store, steps, draftName(intent));
  store.removeRecord(intent);
}
