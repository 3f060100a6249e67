/** The cards that may stand between a call and its running. */
import { answerKey, type Card, editArgs, writeApprovalId } from "../protocol/approval.ts";
import type { Args } from "../protocol/conversation.ts";
import { DeniedError } from "../protocol/errors.ts";
import { type Answered, ask } from "../store/approvals.ts";
import type { Call, Gate } from "./gate.ts";
import { mayWrite } from "./registry.ts";
import type { Tool } from "./tool.ts";

type CallCard = Extract<Card, { args: Args }>;

/** Either the call may run with `args`, or a person has settled its outcome. `edits` are as the person wrote them. */
export type Clearance = { args: Args; edits?: Args } | { outcome: "skipped" | "done" };

/** An approval is bound to the arguments on its card, so those run, with the person's edits. */
function clearanceOf({ decision, card, args: edits }: Answered<CallCard>, call: Call): Clearance {
  if (decision === "skip") return { outcome: "skipped" };
  if (decision === "done") return { outcome: "done" };
  return { args: editArgs(card.args, edits && (call.fill?.(edits) ?? edits)), edits };
}

function cardFor({ name, caution }: Tool, args: Args): { tool: string; args: Args; caution?: string } {
  return { tool: name, args, ...caution && { caution } };
}

export async function clearHighRisk(gate: Gate, call: Call, tool: Tool, args: Args): Promise<Clearance> {
  const card = { kind: "high-risk", ...cardFor(tool, args) } as const;
  const flag = gate.steps.view.request.allow?.includes(call.tool) ? `--allow ${call.tool}` : undefined;
  return clearanceOf(await ask(gate.steps, { id: `${call.key}/approval`, node: call.node, card }, flag), call);
}

/** A direct task has no plan to approve, so it asks once, at its first write or command. */
export async function clearFirstWrite(gate: Gate, call: Call, tool: Tool, args: Args): Promise<Clearance> {
  const { steps } = gate;
  const { request, planned } = steps.view;
  const free = !gate.asksAtFirstWrite || !mayWrite(tool) || !planned?.grant.write;
  if (free || request.allow?.includes(call.tool)) return { args };

  const asker = request.yes ? "--yes" : request.selfApproved ? "the MCP client" : undefined;
  const approvedBy = asker ?? (gate.isTrusted() ? "always here" : undefined);
  for (let time = 1;; time++) {
    const id = writeApprovalId(time);
    const omitted = approvedBy || await steps.recall(id) ? [] : await gate.omitted();
    const card = { kind: "write", ...cardFor(tool, args), step: call.key, omitted } as const;
    const answer = await ask(steps, { id, node: call.node, card }, approvedBy);
    // Later calls share the answer, but not its edits.
    if (answer.decision !== "skip") return answer.card.step === call.key ? clearanceOf(answer, call) : { args };
    if (!steps.resumedAfter(answerKey(id), "failed")) {
      throw new DeniedError("The user allowed no writes or commands in this run.");
    }
  }
}

/** The call began once and has no result, so only a person can say whether it should run again. */
export async function clearUnknownOutcome(gate: Gate, call: Call, intentKey: string, args: Args): Promise<Clearance> {
  const card = { kind: "unknown-outcome", tool: call.tool, args } as const;
  return clearanceOf(await ask(gate.steps, { id: `${intentKey}/again`, node: call.node, card }), call);
}
