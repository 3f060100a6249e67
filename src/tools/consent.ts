/** The cards that may stand between a call and its running. */
import { type Card, editArgs, WRITE_APPROVAL_ID } from "../protocol/approval.ts";
import type { Args } from "../protocol/conversation.ts";
import { DeniedError } from "../protocol/errors.ts";
import { type Answered, ask } from "../store/approvals.ts";
import type { Call, Gate } from "./gate.ts";
import { mayWrite } from "./registry.ts";
import type { Tool } from "./tool.ts";

type CallCard = Extract<Card, { args: Args }>;

/** Either the call may run with `args`, or a person has settled its outcome. */
export type Clearance = { args: Args; edited: boolean } | { outcome: "skipped" | "done" };

/** An approval is bound to the arguments on its card, so those run, with the person's edits. */
function clearanceOf(answer: Answered<CallCard>): Clearance {
  if (answer.decision === "skip") return { outcome: "skipped" };
  if (answer.decision === "done") return { outcome: "done" };
  return { args: editArgs(answer.card.args, answer.args), edited: answer.args !== undefined };
}

export async function clearHighRisk(gate: Gate, call: Call, tool: Tool, args: Args): Promise<Clearance> {
  const card = { kind: "high-risk", tool: call.tool, args, ...tool.caution && { caution: tool.caution } } as const;
  const flag = gate.steps.view.request.allow?.includes(call.tool) ? `--allow ${call.tool}` : undefined;
  return clearanceOf(await ask(gate.steps, { id: `${call.key}/approval`, node: call.node, card }, flag));
}

/** A direct task has no plan to approve, so it asks once, at its first write or command. */
export async function clearFirstWrite(gate: Gate, call: Call, tool: Tool, args: Args): Promise<Clearance> {
  const { steps } = gate;
  const { request, planned } = steps.view;
  const free = !gate.asksAtFirstWrite || !mayWrite(tool) || !planned?.grant.write;
  if (free || request.allow?.includes(call.tool)) return { args, edited: false };

  const asker = request.yes ? "--yes" : request.selfApproved ? "the MCP client" : undefined;
  const approvedBy = asker ?? (gate.isTrusted() ? "always here" : undefined);
  const omitted = approvedBy || await steps.recall(WRITE_APPROVAL_ID) ? [] : await gate.omitted();
  const card = { kind: "write", tool: call.tool, args, omitted, ...tool.caution && { caution: tool.caution } } as const;
  const answer = await ask(steps, { id: WRITE_APPROVAL_ID, node: call.node, card }, approvedBy);
  if (answer.decision === "skip") throw new DeniedError("The user allowed no writes or commands in this run.");

  // Later calls share the answer, but not its edits.
  if (answer.card.tool !== call.tool || JSON.stringify(answer.card.args) !== JSON.stringify(args)) {
    return { args, edited: false };
  }
  return clearanceOf(answer);
}

/** The call began once and has no result, so only a person can say whether it should run again. */
export async function clearUnknownOutcome(gate: Gate, call: Call, intentKey: string, args: Args): Promise<Clearance> {
  const card = { kind: "unknown-outcome", tool: call.tool, args } as const;
  return clearanceOf(await ask(gate.steps, { id: `${intentKey}/again`, node: call.node, card }));
}
