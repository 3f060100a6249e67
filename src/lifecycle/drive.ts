/** A run is owned by one process at a time. This is what that process does with it. */
import { runPipeline } from "../pipeline/pipeline.ts";
import type { Entry, LiveOutput, RunEvent } from "../protocol/events.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Waiting } from "../run/approvals.ts";
import { localProjectOf } from "../run/local_only.ts";
import { Run, type Service } from "../run/run.ts";
import { Steps } from "../run/steps.ts";
import { currentRedactor } from "../secrets/redact.ts";
import { withToolsOf } from "../users/users.ts";
import { Interruptions } from "./interruptions.ts";
import { tidyUp } from "./retention.ts";

/** A front end's end of a run that this process owns. */
export interface Watch {
  /** A person will answer cards, so the run waits for them instead of parking. */
  attended: boolean;
  /** Interrupts the run. */
  signal?: AbortSignal;
  /** Called first, with what has happened so far. The view stays current from then on. */
  onStart?(view: RunView, entries: Entry[]): void;
  onEntry?(entry: Entry, view: RunView): void;
  onOutput?(output: LiveOutput): void;
  /** The run whose child this is. */
  parent?: Run;
}

/** Takes a run that this process has acquired as far as it will go, and releases it. */
export async function drive(service: Service, id: string, watch: Watch, resumed?: RunEvent): Promise<RunView> {
  const { journal, runs } = service.store;
  let steps: Steps | undefined;
  let waiting: Waiting | undefined;
  try {
    steps = new Steps(journal, await journal.readOriginals(id));
    if (resumed) await steps.append(resumed);
    const redactor = currentRedactor(() => service.store.redactorOf(id));
    waiting = await runWatched({ ...withToolsOf(service, steps.view.user), redactor }, steps, watch);
  } finally {
    runs.release(id, steps?.view);
  }
  // Whoever answered while the run was parking saw an owner, and left the rest to it.
  await steps.sync();
  if (waiting?.isOver(steps) && runs.acquire(id)) {
    return drive(service, id, watch, { type: "run.resumed", from: "waiting" });
  }
  await tidyUp(service, steps.view);
  return steps.view;
}

/** Returns the cards that the run parked on, if it did. */
async function runWatched(service: Service, steps: Steps, watch: Watch): Promise<Waiting | undefined> {
  using interruptions = new Interruptions(service, steps, watch.signal);
  const { attended, onOutput, parent } = watch;
  const run = new Run(service, steps, { signal: interruptions.signal, attended, onOutput, parent });
  watch.onStart?.(steps.view, steps.entries);
  const stopListening = steps.listen((entry) => watch.onEntry?.(entry, steps.view));
  const project = steps.entries.length === 1 && localProjectOf(service, steps.view);
  if (project) await run.notice(`Only local models are used, since the run can reach project ${project.name}.`);
  const { waiting } = await runPipeline(run).finally(stopListening);
  return waiting;
}
