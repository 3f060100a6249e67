import type { Approval, Card } from "../protocol/approval.ts";
import { type Answered, ask, standingAnswers } from "../store/approvals.ts";
import { isUsersOwn } from "./execution.ts";
import type { Run } from "./run.ts";

/** For offers that are not worth parking a run for. With nobody at hand there is no card, and no answer. */
export async function askIfAttended<Asked extends Card>(
  run: Run,
  approval: Approval & { card: Asked },
): Promise<Answered<Asked> | undefined> {
  if (!run.control.attended && !await run.steps.recall(approval.id)) return undefined;
  return await ask(run.steps, approval);
}

/**
 * Whether a model may try again. A person must agree where that would repeat a side effect of their own plan, and
 * where they have refused something, which another try might do by other means.
 */
export async function mayRedo(
  run: Run,
  redo: { id: string; node?: string; prompt: string; reason: string },
): Promise<boolean> {
  const { id, node, prompt, reason } = redo;
  const { planned, request } = run.view;
  const acted = run.steps.entries.some((entry) =>
    entry.type === "tool.started" && entry.sideEffect && entry.node !== undefined && entry.node === (node ?? entry.node)
  );
  const refused = standingAnswers(run.steps).some(({ kind, decision }) =>
    decision === "skip" && kind !== "plan" && kind !== "project"
  );
  if (!refused && !(acted && planned && isUsersOwn(planned) && !request.delegated)) return true;
  return (await askIfAttended(run, { id, node, card: { kind: "prompt", prompt, reason } }))?.decision === "approve";
}
