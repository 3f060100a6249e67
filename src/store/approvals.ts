/** Asking a person, as a pair of steps: the card, and its answer, which any process may append. */
import { answerKey, type Approval, type Card } from "../protocol/approval.ts";
import type { EventOf } from "../protocol/events.ts";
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

export type Answered<Asked extends Card = Card> = EventOf<"approval.answered"> & { card: Asked };

/**
 * Returns the answer with the card that it was given to, which is what may be acted on. Throws `Waiting` until there
 * is one. `approvedBy` names a flag or a setting that has answered in advance.
 */
export async function ask<Asked extends Card>(
  steps: Steps,
  approval: Approval & { card: Asked },
  approvedBy?: string,
): Promise<Answered<Asked>> {
  const { id, node } = approval;
  const key = answerKey(id);
  let answer = await steps.recall<EventOf<"approval.answered">>(key);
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
  const asked = await steps.recall<EventOf<"approval.requested">>(id);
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

export const WITHDRAWN = "withdrawn";

/** What people have answered since the run was last resumed after a failure, which is when they may think again. */
export function standingAnswers({ entries }: Steps): EventOf<"approval.answered">[] {
  const renewed = entries.findLastIndex((entry) => entry.type === "run.resumed" && entry.from === "failed");
  return entries.slice(renewed + 1).flatMap((entry) =>
    entry.type === "approval.answered" && entry.by !== WITHDRAWN ? [entry] : []
  );
}
