import type { Approval, Card } from "../protocol/approval.ts";
import { type Answered, ask } from "../store/approvals.ts";
import type { Run } from "./run.ts";

/** For offers that are not worth parking a run for. With nobody at hand there is no card, and no answer. */
export async function askIfAttended<Asked extends Card>(
  run: Run,
  approval: Approval & { card: Asked },
): Promise<Answered<Asked> | undefined> {
  if (!run.control.attended && !await run.steps.recall(approval.id)) return undefined;
  return await ask(run.steps, approval);
}

/** The user's own plan is not run again after a side effect unless they say so. */
export async function mayRedo(
  run: Run,
  redo: { id: string; node?: string; prompt: string; reason: string },
): Promise<boolean> {
  const { id, node, prompt, reason } = redo;
  const origin = run.view.planned?.origin;
  const acted = run.steps.entries.some((entry) =>
    entry.type === "tool.started" && entry.sideEffect && entry.node !== undefined && entry.node === (node ?? entry.node)
  );
  if (origin !== "user" && origin !== "project" || !acted) return true;
  return (await askIfAttended(run, { id, node, card: { kind: "prompt", prompt, reason } }))?.decision === "approve";
}
