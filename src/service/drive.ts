/** The owner's side of a run: runs the pipeline, listens for others, and records how it stopped. */
import { type Ending, runPipeline } from "../pipeline/pipeline.ts";
import { Run } from "../pipeline/run.ts";
import { BudgetError, InputError, messageOf } from "../protocol/errors.ts";
import type { Entry, LiveOutput, RunEvent } from "../protocol/events.ts";
import { isToolNode } from "../protocol/plan.ts";
import type { RunView } from "../protocol/run_view.ts";
import { formatDuration } from "../protocol/text.ts";
import { answered, Waiting } from "../store/approvals.ts";
import { Steps } from "../store/steps.ts";
import type { Need } from "../tools/mcp/tools.ts";
import { learnFromRun } from "./learn.ts";
import { tidyUp } from "./retention.ts";
import type { Service } from "./service.ts";
import { withToolsOf } from "./tools.ts";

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
  /** The run whose sub-agent this is. */
  parent?: Run;
}

const TICK_MS = 50;

/** Why a run was ended from outside. */
class Halt extends Error {
  constructor(readonly status: Ending["status"], message: string) {
    super(message);
  }
}

/** Takes a run that this process has acquired as far as it will go, and releases it. */
export async function drive(service: Service, id: string, watch: Watch, opening?: RunEvent): Promise<RunView> {
  const { journal, runs } = service.store;
  let steps: Steps | undefined;
  let waiting: Waiting | undefined;
  try {
    steps = new Steps(journal, await journal.readOriginals(id));
    if (opening) await steps.append(opening);
    waiting = await work(withToolsOf(service, steps.view.user), steps, watch);
  } finally {
    runs.release(id, steps?.view);
  }
  // Whoever answered while the run was parking saw an owner, and left the rest to it.
  await steps.sync();
  if (waiting?.isOver(steps) && runs.acquire(id)) {
    return drive(service, id, watch, { type: "run.resumed", from: "waiting" });
  }
  learnFromRun(service, steps);
  await tidyUp(service, steps.view);
  return steps.view;
}

/** Returns what the run parked on, if it did. */
async function work(service: Service, steps: Steps, watch: Watch): Promise<Waiting | undefined> {
  using halter = new Halter(service, steps, watch.signal);
  const run = new Run(service, steps, {
    signal: halter.signal,
    attended: watch.attended,
    onOutput: watch.onOutput,
    parent: watch.parent,
    delegate: async (...call) => (await import("./sub_agents.ts")).runSubAgent(service, ...call),
  });
  watch.onStart?.(steps.view, steps.entries);
  const stopListening = steps.listen((entry) => watch.onEntry?.(entry, steps.view));

  let ending: Ending;
  let cause: unknown;
  try {
    await service.loadTools(needOf(steps.view));
    await run.spans.recover();
    ending = await runToEnd(run);
  } catch (error) {
    cause = halter.signal.aborted ? halter.signal.reason : error;
    ending = { ...endingOf(cause, service), early: true };
  }
  try {
    await run.spans.pause();
    ending.files = await run.spans.files();
  } catch (error) {
    await run.notice(`The changed files could not be listed: ${messageOf(error)}`);
  }
  await steps.append({ type: "run.stopped", ...ending });
  stopListening();
  return cause instanceof Waiting ? cause : undefined;
}

function needOf({ request, planned }: RunView): Need {
  const plan = planned?.plan ?? request.plan;
  const modelChooses = plan?.nodes.some((node) => !isToolNode(node) && !node.tools) ?? request.command === undefined;
  return { named: JSON.stringify([plan, request.ceiling?.tools]), any: modelChooses && !request.ceiling?.tools };
}

async function runToEnd(run: Run): Promise<Ending> {
  while (true) {
    try {
      return await runPipeline(run);
    } catch (error) {
      if (!(error instanceof Waiting && run.control.attended)) throw error;
      await run.spans.pause();
      await answered(run.steps, error, run.signal);
    }
  }
}

function endingOf(cause: unknown, { settings }: Service): Ending {
  const error = messageOf(cause);
  if (cause instanceof Waiting) return { status: "waiting" };
  if (cause instanceof Halt) return { status: cause.status, error };
  if (cause instanceof BudgetError) return { status: "budget", error, budgetOf: cause.run };
  if (cause instanceof InputError) return { status: "failed", error, badInput: true };
  return { status: "failed", error: settings.env.AGENTCORE_DEBUG && cause instanceof Error ? cause.stack : error };
}

function isWorking({ nodes }: RunView): boolean {
  return nodes.values().some((node) => node.status === "running");
}

/** Aborts a run that is interrupted, cancelled or out of time. Its tick also brings in what others have written. */
class Halter implements Disposable {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #cleanUp = new DisposableStack();

  constructor({ store, clock }: Service, steps: Steps, interruption?: AbortSignal) {
    const interrupt = (): void => this.#controller.abort(new Halt("interrupted", "Interrupted."));
    if (interruption?.aborted) interrupt();
    interruption?.addEventListener("abort", interrupt);
    this.#cleanUp.defer(() => interruption?.removeEventListener("abort", interrupt));

    const heed = (entry: Entry): void => {
      if (entry.type === "cancel.requested") this.#controller.abort(new Halt("cancelled", "Cancelled."));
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
      this.#controller.abort(new Halt("failed", `The run timed out after ${formatDuration(limitMs)} (--timeout).`));
    }, TICK_MS);
    this.#cleanUp.defer(() => clearInterval(timer));
  }

  [Symbol.dispose](): void {
    this.#cleanUp.dispose();
  }
}
