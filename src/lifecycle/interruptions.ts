import { formatDuration } from "../base/text.ts";
import type { Entry } from "../protocol/events.ts";
import type { RunView } from "../protocol/run_view.ts";
import { Stopped } from "../run/ending.ts";
import type { Service } from "../run/run.ts";
import type { Steps } from "../run/steps.ts";

const TICK_MS = 50;

/** Aborts a run that is interrupted, cancelled or out of time. Its tick also brings in what others have written. */
export class Interruptions implements Disposable {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #cleanUp = new DisposableStack();

  constructor({ store, clock }: Service, steps: Steps, interruption?: AbortSignal) {
    const interrupt = (): void => this.#controller.abort(new Stopped("interrupted", "Interrupted."));
    if (interruption?.aborted) interrupt();
    interruption?.addEventListener("abort", interrupt);
    this.#cleanUp.defer(() => interruption?.removeEventListener("abort", interrupt));

    const heed = (entry: Entry): void => {
      if (entry.type === "cancel.requested") this.#controller.abort(new Stopped("cancelled", "Cancelled."));
    };
    steps.entries.slice(steps.entries.findLastIndex((entry) => entry.type === "run.stopped") + 1).forEach(heed);
    this.#cleanUp.defer(steps.listen(heed));

    const limitMs = 1000 * (steps.view.request.timeout ?? Infinity);
    let [workedMs, lastTick] = [0, clock.now()];
    const timer = setInterval(() => {
      store.owners.beat();
      steps.sync().catch((error) => this.#controller.abort(error));
      // The time that a person takes to answer is not the run's.
      if (steps.view.approvals.size === 0 || isWorking(steps.view)) workedMs += clock.now() - lastTick;
      lastTick = clock.now();
      if (workedMs < limitMs) return;
      this.#controller.abort(new Stopped("failed", `The run timed out after ${formatDuration(limitMs)} (--timeout).`));
    }, TICK_MS);
    this.#cleanUp.defer(() => clearInterval(timer));
  }

  [Symbol.dispose](): void {
    this.#cleanUp.dispose();
  }
}

function isWorking({ nodes }: RunView): boolean {
  return nodes.values().some((node) => node.status === "running");
}
