/** What happens when a loop is stopped: the model reports how far it has come. At a limit, a person may let it go on. */
import { keys, type ModelKey } from "../../../protocol/keys.ts";
import { askIfAttended } from "../../../run/approvals.ts";
import type { Run } from "../../../run/run.ts";
import type { Conversation } from "./conversation.ts";
import type { LoopStop } from "./guard.ts";
import { CLOSING_REQUEST } from "./summary.ts";

interface Closing {
  report: string;
  /** Absent if nobody was asked. */
  goOn?: boolean;
}

export async function close(
  run: Run,
  conversation: Conversation,
  turn: ModelKey,
  { kind, reason }: LoopStop,
): Promise<Closing> {
  const { steps } = run;
  const [key, id] = [keys.closing(turn), keys.approval(turn)];
  // A run that has since gone past this stop takes only the steps that it took then.
  const isPast = steps.replaying || steps.resumedAfter(turn, "failed") || steps.peek(keys.escalation(turn));
  const closing = isPast ? await steps.recall(key) : await conversation.askAside(key, `${reason} ${CLOSING_REQUEST}`);
  const report = closing?.reply?.text ?? "";
  if (kind !== "limit" || isPast && !steps.peek(id)) return { report };

  const answer = await askIfAttended(run, { id, node: conversation.node, card: { kind: "limit", reason, report } });
  return { report, goOn: answer && answer.decision === "approve" };
}
