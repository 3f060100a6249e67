import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { InputError } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import type { Omission } from "../protocol/approval.ts";
import type { FileChange } from "../protocol/events.ts";
import { updatedRedactor } from "../run/credentials.ts";
import type { Service } from "../run/run.ts";
import { ownSpans, type RecordedSpan, Spans, spansIn } from "../run/spans.ts";
import type { Steps } from "../run/steps.ts";
import { stepsInMemory } from "../run/steps_in_memory.ts";
import { followLinks } from "../workspace/paths.ts";
import { isUnder, ROOT } from "../workspace/snapshots/entry.ts";
import type { WriteSpan } from "../workspace/snapshots/store.ts";
import { readEntries } from "./queries.ts";
import { NEVER, withSpans } from "./stopped_runs.ts";

export interface Undone {
  /** False when this undid an undo. */
  undone: boolean;
  /** What this did to the workspace. */
  files: FileChange[];
  unrestorable: Omission[];
  /** Where it had to guess whose change it was, and nothing is at risk if it guessed wrong. */
  unsure: Omission[];
}

export interface PathFilter {
  /** Only these files and folders. Each is absolute, or relative to the run's workspace. */
  paths?: string[];
}

/** Of a run that is still working, it shows the calls that have finished. */
export async function diffRun(
  service: Service,
  id: string,
  filter: PathFilter = {},
): Promise<{ files: FileChange[]; patch: string }> {
  const diff = async (spans: Spans, { entries, view }: Steps): Promise<{ files: FileChange[]; patch: string }> => {
    const own = ownSpans(entries);
    const paths = pathsIn(view.workspace, filter);
    const patch = own.length > 0 ? await spans.snapshots().patch(own, paths) : "";
    return (await updatedRedactor(service, view)).value({ files: await spans.files(own, paths), patch });
  };
  if (!service.store.runs.isOwned(id)) return withSpans(service, id, diff);
  const steps = stepsInMemory(await readEntries(service, id));
  return diff(new Spans(service, steps, NEVER), steps);
}

/**
 * Takes back the run's changes or, if they have been taken back, that. Throws `ConflictError` unless forced. With
 * `paths`, it does so for those alone, and the run as a whole does not count as undone.
 */
export function undoRun(service: Service, id: string, options: { force?: boolean } & PathFilter = {}): Promise<Undone> {
  return withSpans(service, id, async (spans, steps) => {
    const paths = pathsIn(steps.view.workspace, options);
    const all = spansIn(steps.entries).filter(({ inherited }) => !inherited);
    if (paths) await requireChanged(spans, steps, paths);
    if (all.length === 0) return { undone: true, files: [], unrestorable: [], unsure: [] };

    const undos = undosInForce(all);
    const isRedo = paths ? await areUndone(spans, all, undos, paths) : steps.view.undone;
    holdWorkspace(service, id, steps.view.workspace);
    const { span, unrestorable, unsure } = await spans.snapshots().revert(isRedo ? undos : all, {
      force: options.force,
      paths,
      record: (span) => steps.append({ type: "files.reverted", why: isRedo ? "redo" : "undo", ...span, paths }),
    });
    return { undone: !isRedo, files: await spans.files([span]), unrestorable, unsure };
  });
}

/** The undos and redos since the run last wrote or was last brought back whole. */
function undosInForce(spans: RecordedSpan[]): WriteSpan[] {
  const last = spans.findLastIndex(({ followsUp, revert, closed }) =>
    !followsUp || (revert === "redo" && !("paths" in closed && closed.paths))
  );
  return spans.slice(last + 1).map((span) => ({ ...span, followsUp: false }));
}

/** Whether an undo has reached all that the run changed at the paths. */
async function areUndone(spans: Spans, all: WriteSpan[], undos: WriteSpan[], paths: string[]): Promise<boolean> {
  const undone = new Set((await spans.files(undos, paths)).map(({ path }) => path));
  return undone.size > 0 && (await spans.files(all, paths)).every(({ path }) => undone.has(path));
}

/** A mistyped path must not look like a file that needed no restoring. */
async function requireChanged(spans: Spans, { entries, view }: Steps, paths: string[]): Promise<void> {
  const changed = await spans.snapshots().touched(ownSpans(entries));
  const other = paths.find((named) => !changed.some((path) => isUnder(path, named)));
  if (other === undefined) return;
  throw new InputError(
    `Run ${view.id} did not change ${JSON.stringify(other)}. \`agentcore show ${view.id}\` lists what it changed.`,
  );
}

/** Relative to the workspace. A link at the end of a path means the link itself. */
function pathsIn(workspace: string, { paths }: PathFilter): string[] | undefined {
  if (!paths?.length) return undefined;
  const root = followLinks(sep, workspace);
  return paths.map((given) => {
    const absolute = resolve(root, given);
    const real = isWithin(absolute, root) ? absolute : join(followLinks(sep, dirname(absolute)), basename(absolute));
    if (given !== "" && isWithin(real, root)) return relative(root, real) || ROOT;
    throw new InputError(`${JSON.stringify(given)} is not in the run's workspace, ${workspace}.`);
  });
}

export function holdWorkspace({ store }: Service, id: string, workspace: string): void {
  const holder = store.workspaces.lease(id, workspace);
  if (holder) {
    throw new InputError(`Run ${holder} is writing ${workspace}. Wait for it, or \`agentcore cancel ${holder}\`.`);
  }
}
