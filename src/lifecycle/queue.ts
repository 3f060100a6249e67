/** Runs that are left to the daemon. Nobody attends them, so a card parks one until it is answered and queued again. */
import { InputError } from "../base/errors.ts";
import type { Answer } from "../protocol/approval.ts";
import { keys } from "../protocol/keys.ts";
import { ResumeOptions, type RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "../run/run.ts";
import { consecutiveCrashes } from "../store/crashes.ts";
import type { Queued } from "../store/queue.ts";
import { answerApproval, checkResumable, continueRun } from "./control.ts";
import { drive, type Watch } from "./drive.ts";
import { viewRun } from "./queries.ts";
import { checkAllowed, createRun } from "./start.ts";

export type QueuedRun = Queued<ResumeOptions>;

/** A run that keeps taking the daemon down with it must not be started for ever. */
const MAX_CRASHES = 5;

/** Returns the run's id at once. The same `key` gives the same run, however often it is submitted. */
export function submitRun(service: Service, request: RunRequest, key?: string): Promise<string> {
  return createRun(service, request, { key, queued: true });
}

export async function submitResume(service: Service, id: string, options: ResumeOptions = {}): Promise<void> {
  const view = viewRun(service, id);
  await checkAllowed(service, options);
  if (view.status === "planned") throw new InputError(`Run ${id} has not begun. Approve its plan to start it.`);
  if (view.status === "running" || view.status === "done") throw new InputError(`Run ${id} is ${view.status}.`);
  checkResumable(service, view);
  service.store.queue.add(id, ResumeOptions.parse(options));
}

export async function submitAnswer(service: Service, id: string, approvalId: string, answer: Answer): Promise<void> {
  await answerApproval(service, id, approvalId, answer);
  // A run that is at work takes the answer up itself. Queueing it would hand a terminal's run to the daemon at Ctrl-C.
  if (service.store.runs.view(id).status !== "running") service.store.queue.add(id);
}

/** Queued runs that nobody owns, oldest first. Those of a daemon that died are among them. */
export function queuedRuns({ store }: Service, limit: number): QueuedRun[] {
  store.runs.sweep();
  return store.queue.waiting(limit);
}

/**
 * Works on a queued run until it stops, and takes it off the queue unless that was an interruption. Returns nothing if
 * someone else had it.
 */
export async function workOn(
  service: Service,
  queued: QueuedRun,
  watch: Omit<Watch, "attended">,
): Promise<RunView | undefined> {
  const { n, run, resume } = queued;
  const { queue } = service.store;
  const onStart: Watch["onStart"] = (view, entries) => {
    if (resume) queue.forgetResume(n);
    watch.onStart?.(view, entries);
  };
  try {
    const view = await takeUp(service, queued, { ...watch, onStart, attended: false });
    if (view && view.status !== "interrupted") queue.remove(run, n);
    return view;
  } catch (error) {
    queue.remove(run, n);
    throw error;
  }
}

async function takeUp(service: Service, { run, resume }: QueuedRun, watch: Watch): Promise<RunView | undefined> {
  const { runs, journal } = service.store;
  const entries = await journal.read(run);
  const view = runs.view(run);
  // A run that was only to be planned is still queued if the daemon died just as it stopped, or another process took it.
  if (view.status === "planned" && !entries.some((entry) => entry.key === keys.answer(keys.planApproval()))) {
    return view;
  }
  if (resume) return continueRun(service, run, resume, watch);
  if (view.status === "running") return runs.acquire(run) ? drive(service, run, watch) : undefined;

  if (consecutiveCrashes(entries) >= MAX_CRASHES) {
    throw new Error(`Its process has died ${MAX_CRASHES} times in a row, so it waits for \`agentcore resume ${run}\`.`);
  }
  const goesOn = ["planned", "waiting", "interrupted"].includes(view.status);
  return goesOn ? continueRun(service, run, {}, watch) : view;
}
