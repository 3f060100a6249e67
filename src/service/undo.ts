import { ownSpans, Spans, spansIn } from "../pipeline/spans.ts";
import type { Omission } from "../protocol/approval.ts";
import { InputError } from "../protocol/errors.ts";
import type { FileChange } from "../protocol/events.ts";
import { stepsInMemory } from "../store/steps_in_memory.ts";
import { Steps } from "../store/steps.ts";
import { readEntries } from "./queries.ts";
import { checkAccess } from "./roles.ts";
import type { Service } from "./service.ts";

export interface Undone {
  /** False when this undid an undo. */
  undone: boolean;
  /** What this did to the workspace. */
  files: FileChange[];
  unrestorable: Omission[];
}

const NEVER = new AbortController().signal;

/** Holds a stopped run while `work` looks at its files. */
export async function withSpans<T>(
  service: Service,
  id: string,
  work: (spans: Spans, steps: Steps) => Promise<T>,
): Promise<T> {
  const { runs, journal } = service.store;
  checkAccess(service, id);
  if (!runs.acquire(id)) {
    throw new InputError(`Run ${id} is still running. Wait for it, or \`agentcore cancel ${id}\`.`);
  }
  try {
    const steps = new Steps(journal, (await journal.read(id)).map((entry) => ({ entry, original: entry })));
    const spans = new Spans(service, steps, NEVER);
    await spans.recover();
    return await work(spans, steps);
  } finally {
    runs.release(id);
  }
}

/** Of a run that is still working, it shows the nodes that have finished. */
export async function diffRun(service: Service, id: string): Promise<{ files: FileChange[]; patch: string }> {
  const diff = async (spans: Spans, { entries }: Steps): Promise<{ files: FileChange[]; patch: string }> => {
    const own = ownSpans(entries);
    const patch = own.length > 0 ? await (await spans.snapshots()).patch(own) : "";
    return service.redactor.value({ files: await spans.files(own), patch });
  };
  if (!service.store.runs.isOwned(id)) return withSpans(service, id, diff);
  const steps = stepsInMemory(await readEntries(service, id));
  return diff(new Spans(service, steps, NEVER), steps);
}

/** Takes back the run's changes or, if they have been taken back, that. Throws `ConflictError` unless forced. */
export function undoRun(service: Service, id: string, options: { force?: boolean } = {}): Promise<Undone> {
  return withSpans(service, id, async (spans, steps) => {
    const { undone, workspace } = steps.view;
    const target = undone ? spansIn(steps.entries).slice(-1) : ownSpans(steps.entries);
    if (target.length === 0) return { undone: true, files: [], unrestorable: [] };

    holdWorkspace(service, id, workspace);
    const { span: { before, after }, unrestorable } = await (await spans.snapshots()).revert(target, options);
    await steps.append({ type: "files.reverted", why: undone ? "redo" : "undo", before, after });
    return { undone: !undone, files: await spans.files([{ before, after }]), unrestorable };
  });
}

export function holdWorkspace({ store }: Service, id: string, workspace: string): void {
  const holder = store.workspaces.lease(id, workspace);
  if (holder) {
    throw new InputError(`Run ${holder} is writing ${workspace}. Wait for it, or \`agentcore cancel ${holder}\`.`);
  }
}
