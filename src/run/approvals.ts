/** Asking a person, as a pair of steps: the card, and its answer, which any process may append. */
import type { Card } from "../protocol/approval.ts";
import type { EventOf } from "../protocol/events.ts";
import { type ApprovalKey, keys } from "../protocol/keys.ts";
import type { Run } from "./run.ts";
import type { Steps } from "./steps.ts";

/** Unwinds the work that needs an answer. The same code runs again once there is one. */
export class Waiting extends Error {
  override name = "Waiting";

  constructor(readonly approvalIds: string[]) {
    super(`Waiting for an answer to ${approvalIds.join(", ")}`);
  }

  isOver({ view }: Steps): boolean {
    return this.approvalIds.some((id) => !view.approvals.has(id));
  }
}

export type Asking<Asked extends Card = Card> = { id: ApprovalKey; node?: string; card: Asked };
export type Answered<Asked extends Card = Card> = EventOf<"approval.answered"> & { card: Asked };

/**
 * Returns the answer with the card that it was given to, which is what may be acted on. Throws `Waiting` until there
 * is one. `approvedBy` names a flag or a setting that has answered in advance.
 */
export async function ask<Asked extends Card>(
  steps: Steps,
  approval: Asking<Asked>,
  approvedBy?: string,
): Promise<Answered<Asked>> {
  const { id, node } = approval;
  const key = keys.answer(id);
  let answer = await steps.recall(key);
  if (!answer && approvedBy) {
    answer = await steps.step(
      key,
      () => ({ type: "approval.answered", id, node, kind: approval.card.kind, decision: "approve", by: approvedBy }),
    );
  }
  if (!answer) {
    await steps.step(id, () => ({ type: "approval.requested", ...approval }));
    throw new Waiting([id]);
  }
  const asked = await steps.recall(id);
  return { ...answer, card: (asked?.card ?? approval.card) as Asked };
}

/** Resolves once one of the approvals has its answer. */
export function answered(steps: Steps, waiting: Waiting, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const check = (): void => {
      if (!waiting.isOver(steps) && !signal.aborted) return;
      stopListening();
      signal.removeEventListener("abort", check);
      if (signal.aborted) reject(signal.reason);
      else resolve();
    };
    const stopListening = steps.listen(check);
    signal.addEventListener("abort", check);
    check();
  });
}

/** Whether a card would reach a person. Nobody attends a conversation in the daemon, but its chat shows the cards. */
export function reachesPerson({ control, policy, service, view }: Run): boolean {
  return control.attended || (policy.conversational && service.store.queue.has(view.id));
}

/** For offers that are not worth parking a run for. If no person can be reached there is no card, and no answer. */
export async function askIfAttended<Asked extends Card>(
  run: Run,
  approval: Asking<Asked>,
): Promise<Answered<Asked> | undefined> {
  if (!reachesPerson(run) && !await run.steps.recall(approval.id)) return undefined;
  return await ask(run.steps, approval);
}

const REFUSES_NO_ACTION = ["plan", "project", "question", "limit"];

/**
 * Whether a model may try again. A person must agree where that would repeat a side effect of their own plan, and
 * where they have refused something, which another try might do by other means.
 */
export async function mayRetry(
  run: Run,
  { id, node, prompt, reason }: { id: ApprovalKey; node?: string; prompt: string; reason: string },
): Promise<boolean> {
  // A repair names no node, since it may do the work of any.
  const isRetried = (actor?: string): boolean => node === undefined ? actor !== undefined : actor === node;
  const acted = run.steps.ofType("tool.started").some((entry) => entry.sideEffect && isRetried(entry.node));
  const refused = standingAnswers(run.steps).some(({ kind, decision }) =>
    decision === "skip" && !REFUSES_NO_ACTION.includes(kind)
  );
  if (!refused && !(acted && run.policy.asksBeforeRetry)) return true;
  return (await askIfAttended(run, { id, node, card: { kind: "prompt", prompt, reason } }))?.decision === "approve";
}

/** The `by` of an answer that nobody gave, because the call no longer waits for one. */
export const WITHDRAWN = "withdrawn";

/** What people have answered since the run was last resumed after a failure, which is when they may think again. */
export function standingAnswers({ entries }: Steps): EventOf<"approval.answered">[] {
  const renewed = entries.findLastIndex((entry) => entry.type === "run.resumed" && entry.from === "failed");
  return entries.slice(renewed + 1).flatMap((entry) =>
    entry.type === "approval.answered" && entry.by !== WITHDRAWN ? [entry] : []
  );
}
