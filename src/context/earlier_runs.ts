/** The runs that a follow-up comes after. They are read from their own journals, so that no run stores a copy. */
import type { Entry } from "../protocol/events.ts";
import type { Exchange } from "../protocol/request.ts";
import { foldRun, type RunView, titleOf } from "../protocol/run_view.ts";
import type { Run } from "../run/run.ts";
import { hasReadUntrusted } from "../run/untrusted.ts";

export interface EarlierRun {
  view: RunView;
  /** Redacted. */
  entries: Entry[];
}

/** The last `most` of them, oldest first. The conversation begins after a run that has been deleted. */
export async function earlierRuns({ service, task }: Run, most = Infinity): Promise<EarlierRun[]> {
  const runs: EarlierRun[] = [];
  for (let id = task.after; id !== undefined && runs.length < most; id = runs[0]?.view.request.after) {
    const entries = await service.store.journal.read(id);
    if (entries.length === 0) break;
    runs.unshift({ view: foldRun(entries), entries });
  }
  return runs;
}

export function exchangeOf({ view, entries }: EarlierRun): Exchange {
  const answer = [view.stop?.answer, ...remarksOn(view)].filter(Boolean).join("\n");
  return { task: titleOf(view), answer, untrusted: hasReadUntrusted(entries) };
}

/** What a model could not tell from the run's answer. */
export function remarksOn({ status, stop, undone }: RunView): string[] {
  return [
    ...status === "done" ? [] : [`(This task did not finish: ${stop?.error ?? status})`],
    ...undone ? ["(Its changes to files were undone.)"] : [],
  ];
}
