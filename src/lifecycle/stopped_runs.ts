/** Looking at the files of a run that no process works on. */
import { join } from "node:path";
import { InputError } from "../base/errors.ts";
import type { Service } from "../run/run.ts";
import { Spans, writersFolder } from "../run/spans.ts";
import { Steps } from "../run/steps.ts";
import { checkAccess } from "../users/roles.ts";
import { namesIn } from "../workspace/snapshots/io.ts";

export const NEVER = new AbortController().signal;

/** Holds a stopped run while `work` looks at its files. */
export async function withSpans<T>(
  service: Service,
  id: string,
  work: (spans: Spans, steps: Steps) => Promise<T>,
): Promise<T> {
  checkAccess(service, id);
  if (!service.store.runs.acquire(id)) {
    throw new InputError(`Run ${id} is still running. Wait for it, or \`agentcore cancel ${id}\`.`);
  }
  return await withAcquired(service, id, work);
}

async function withAcquired<T>(
  service: Service,
  id: string,
  work: (spans: Spans, steps: Steps) => Promise<T>,
): Promise<T> {
  const { runs, journal } = service.store;
  try {
    const steps = new Steps(journal, (await journal.read(id)).map((entry) => ({ entry, original: entry })));
    const spans = new Spans(service, steps, NEVER);
    await spans.recover();
    return await work(spans, steps);
  } finally {
    runs.release(id);
  }
}

/** Records the changed files of the runs that were killed, so that every list shows them. It never throws. */
export async function listFilesOfKilledRuns(service: Service): Promise<void> {
  const folder = writersFolder(service.settings.home);
  async function list(id: string): Promise<void> {
    if (service.store.runs.isOwned(id) || !service.store.runs.acquire(id)) return;
    // It is tried once. If the workspace is gone or the disk is full, `diff` and `undo` will say so.
    await withAcquired(service, id, async (spans, steps) => {
      await steps.append({ type: "files.listed", files: await spans.files() });
    }).finally(() => Deno.removeSync(join(folder, id)));
  }
  for (const id of await Promise.try(namesIn, folder).catch(() => [])) await list(id).catch(() => {});
}
