/** Runs that are left to the daemon. Nobody attends them, so a card parks one until it is answered and queued again. */
import type { Answer } from "../protocol/approval.ts";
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
  checkResumable(view);
  if (view.status === "running" || view.status === "done") throw new InputError(`Run ${id} is ${view.status}.`);
  await service.store.queue.add(id, { yes, allow, allowHost, budget });
}

export async function submitAnswer(service: Service, id: string, approvalId: string, answer: Answer): Promise<void> {
  await answerApproval(service, id, approvalId, answer);
  await service.store.queue.add(id);
}

/** Queued runs that nobody owns, oldest first. Those of a daemon that died are among them. */
export function queuedRuns({ store }: Service, limit: number): Promise<QueuedRun[]> {
  store.runs.sweep();
  return store.queue.waiting(limit);
}

/**
 * Works on a queued run until it stops, and takes it off the queue unless that was an interruption. It owns the run by
 * the time it first waits. Returns nothing if someone else had it.
 */
export async function workOn(
  service: Service,
  { n, run, resume }: QueuedRun,
  watch: Omit<Watch, "attended">,
): Promise<RunView | undefined> {
  const { runs, queue } = service.store;
  const unattended = { ...watch, attended: false };
  let view: RunView | undefined = runs.view(run);
  try {
    if (view.status === "running") view = runs.acquire(run) ? await drive(service, run, unattended) : undefined;
    else if (resume || ["planned", "waiting", "interrupted"].includes(view.status)) {
      view = await continueRun(service, run, resume ?? {}, unattended);
    }
  } catch (error) {
    await queue.remove(run, n);
    throw error;
  }
  if (view && view.status !== "interrupted") await queue.remove(run, n);
  return view;
}
