/** Runs that are left to the daemon. Nobody attends them, so a card parks one until it is answered and queued again. */
import { type Answer, answerKey, planApprovalId } from "../protocol/approval.ts";
import { InputError } from "../protocol/errors.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Queued } from "../store/queue.ts";
import { answerApproval, checkResumable, continueRun, type ResumeOptions } from "./control.ts";
import { drive, type Watch } from "./drive.ts";
import { viewRun } from "./queries.ts";
import type { Service } from "./service.ts";
import { checkConsent, createRun } from "./start.ts";

export type QueuedRun = Queued<ResumeOptions>;

/** A run that keeps taking the daemon down with it must not be started for ever. */
const MAX_DEATHS = 5;

/** Returns the run's id at once. The same `key` gives the same run, however often it is submitted. */
export function submitRun(service: Service, request: RunRequest, key?: string): Promise<string> {
  return createRun(service, request, { key, queued: true });
}

export async function submitResume(
  service: Service,
  id: string,
  { yes, allow, allowHost, budget }: ResumeOptions = {},
): Promise<void> {
  const view = viewRun(service, id);
  await checkConsent(service, { allow, allowHost });
  if (view.status === "planned") throw new InputError(`Run ${id} has not begun. Approve its plan to start it.`);
  if (view.status === "running" || view.status === "done") throw new InputError(`Run ${id} is ${view.status}.`);
  checkResumable(service, view);
  await service.store.queue.add(id, { yes, allow, allowHost, budget });
}

export async function submitAnswer(service: Service, id: string, approvalId: string, answer: Answer): Promise<void> {
  await answerApproval(service, id, approvalId, answer);
  // A run that is at work takes the answer up itself. Queueing it would hand a terminal's run to the daemon at Ctrl-C.
  if (service.store.runs.view(id).status !== "running") await service.store.queue.add(id);
}

/** Queued runs that nobody owns, oldest first. Those of a daemon that died are among them. */
export function queuedRuns({ store }: Service, limit: number): Promise<QueuedRun[]> {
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
    if (resume) void queue.forgetResume(n);
    watch.onStart?.(view, entries);
  };
  try {
    const view = await takeUp(service, queued, { ...watch, onStart, attended: false });
    if (view && view.status !== "interrupted") await queue.remove(run, n);
    return view;
  } catch (error) {
    await queue.remove(run, n);
    throw error;
  }
}

async function takeUp(service: Service, { run, resume }: QueuedRun, watch: Watch): Promise<RunView | undefined> {
  const { runs, journal } = service.store;
  const entries = await journal.read(run);
  const view = runs.view(run);
  // A run that was only to be planned is still queued if the daemon died just as it stopped, or another process took it.
  if (view.status === "planned" && !entries.some((entry) => entry.key === answerKey(planApprovalId()))) return view;
  if (resume) return continueRun(service, run, resume, watch);
  if (view.status === "running") return runs.acquire(run) ? drive(service, run, watch) : undefined;

  const stops = entries.filter((entry) => entry.type === "run.stopped").slice(-MAX_DEATHS);
  // Only an owner that lived to record the stop has listed the files.
  if (stops.filter(({ status, files }) => status === "interrupted" && !files).length === MAX_DEATHS) {
    throw new Error(`Its process has died ${MAX_DEATHS} times in a row, so it waits for \`agentcore resume ${run}\`.`);
  }
  const goesOn = ["planned", "waiting", "interrupted"].includes(view.status);
  return goesOn ? continueRun(service, run, {}, watch) : view;
}
