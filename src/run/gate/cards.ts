/** The cards that may stand between a call and its running. */
import { DeniedError } from "../../base/errors.ts";
import type { Card, Omission } from "../../protocol/approval.ts";
import { type Args, editArgs } from "../../protocol/conversation.ts";
import { keys, type StepKey } from "../../protocol/keys.ts";
import { type Call, mayWrite, type Tool } from "../../tools/tool.ts";
import { type Answered, ask } from "../approvals.ts";
import { retryOnResume } from "../retries.ts";
import type { Run } from "../run.ts";
import { hasRead, hasReadUntrusted, isTakenFrom } from "../untrusted.ts";
import { mayDefyRefusal, repeatsCutShortCall } from "./earlier_calls.ts";
import { AUTO_RUN_CAUTION, writesAutoRunFile } from "./runs_later.ts";

type CallCard = Extract<Card, { args: Args }>;

/** Either the call may run with `args`, or a person has settled its outcome. `edits` are as the person wrote them. */
type CallDecision = { args: Args; edits?: Args } | { outcome: "skipped" | "done" };

interface ValidCall {
  call: Call;
  tool: Tool;
  /** With the references filled in. */
  args: Args;
  /** The same, as the tool's schema read them. */
  input: unknown;
}

/** Throws `Waiting` while a card is open. `intent` is the key under which the call is to record that it began. */
export async function decideCall(
  run: Run,
  valid: ValidCall,
): Promise<{ decision: CallDecision; intent: StepKey<"tool.started"> }> {
  const { call, tool } = valid;
  let decision = await askBeforeCall(run, valid);
  for (let time = 1;; time++) {
    const intent = keys.intent(call.key, time);
    if ("outcome" in decision) return { decision, intent };
    const began = await run.steps.recall(intent);
    if (!began) return { decision, intent };
    if (!began.sideEffect || tool.resumes) continue;
    // The call began once and has no result. Unless it stopped for a card, nobody knows how far it came.
    const id = keys.repeatApproval(intent);
    const card: CallCard = { kind: "unknown-outcome", tool: call.tool, args: decision.args };
    decision = decisionOf(await ask(run.steps, { id, node: call.node, card }), call);
  }
}

/** Throws `Waiting`. The card takes the place of the one that asks whether to run the call again. No flag answers it. */
export async function askToChangeUncopied(
  run: Run,
  { call, intent, args, omitted }: { call: Call; intent: StepKey<"tool.started">; args: Args; omitted: Omission[] },
): Promise<void> {
  const card = { kind: "no-copy", tool: call.tool, args, omitted } as const;
  await ask(run.steps, { id: keys.repeatApproval(intent), node: call.node, card });
}

async function askBeforeCall(run: Run, valid: ValidCall): Promise<CallDecision> {
  const { call, args } = valid;
  if (call.approved) return { args };
  const card = cautionCard(run, valid);
  if (card) {
    return decisionOf(await ask(run.steps, { id: keys.cautionApproval(call.key), node: call.node, card }), call);
  }
  return isHighRisk(run, valid) ? await askHighRisk(run, valid) : await askFirstWrite(run, valid);
}

/** No flag answers such a card, since whoever gave the flag did not know what has happened since, or what the file is. */
function cautionCard(run: Run, { call, tool, args }: ValidCall): CallCard | undefined {
  const asked = run.steps.taken(keys.cautionApproval(call.key))?.card;
  if (asked) return asked as CallCard;
  // A call that has a card of its own, or has begun, was judged before whatever a parallel node has done since.
  if (run.steps.taken(keys.approval(call.key)) || run.steps.taken(keys.intent(call.key, 1))) return undefined;
  if (repeatsCutShortCall(run, call, tool, args)) return { kind: "unknown-outcome", ...cardFor(tool, args) };
  if (writesAutoRunFile(run, tool, args)) {
    return { kind: "high-risk", tool: tool.name, args, caution: AUTO_RUN_CAUTION };
  }
  if (!mayDefyRefusal(run, call, tool)) return undefined;
  const caution = ["You refused an earlier call, and a command could do the same.", tool.caution].join(" ").trim();
  return { kind: "high-risk", ...cardFor(tool, args), caution };
}

function isHighRisk(run: Run, { call, tool, input }: ValidCall): boolean {
  return Boolean(
    call.highRisk || tool.highRisk?.(input) || (tool.mustBeSeen && !call.planned) ||
      storesAfterReading(run, tool, input),
  );
}

/** What a run has read may have told its model to store something. */
function storesAfterReading({ steps, service, task }: Run, { lasting, instructs }: Tool, input: unknown): boolean {
  if (lasting && hasReadUntrusted(steps.entries)) return true;
  // Even a run that has read nothing has seen the names of files, so the words must also be the user's own.
  return instructs !== undefined && (hasRead(steps.entries, service.tools) || !isTakenFrom(task, instructs(input)));
}

async function askHighRisk(run: Run, { call, tool, args }: ValidCall): Promise<CallDecision> {
  const card = { kind: "high-risk", ...cardFor(tool, args) } as const;
  const flag = run.options.allow?.includes(call.tool) ? `--allow ${call.tool}` : undefined;
  return decisionOf(await ask(run.steps, { id: keys.approval(call.key), node: call.node, card }, flag), call);
}

/** A direct task has no plan to approve, so it asks once, at its first write or command. */
async function askFirstWrite(run: Run, { call, tool, args }: ValidCall): Promise<CallDecision> {
  const { steps, policy, view, service } = run;
  const asks = policy.approval === "first-write" && !run.wasMoved() && mayWrite(tool) && run.planned.grant.write;
  if (!asks || run.options.allow?.includes(call.tool)) return { args };
  const approvedBy = policy.preapproval?.by ??
    (service.store.workspaces.isTrusted(view.user, view.workspace) ? "always here" : undefined);

  const { answer } = await retryOnResume(steps, async (time) => {
    const id = keys.writeApproval(time);
    const omitted = approvedBy || await steps.recall(id) ? [] : await run.spans.snapshots().findOmissions();
    const card = { kind: "write", ...cardFor(tool, args), step: call.key as string, omitted } as const;
    const answer = await ask(steps, { id, node: call.node, card }, approvedBy);
    return { answer, failedAt: answer.decision === "skip" ? keys.answer(id) : undefined };
  });
  if (answer.decision === "skip") throw new DeniedError("The user allowed no writes or commands in this run.");
  // Later calls share the answer, but not its edits.
  return answer.card.step === call.key ? decisionOf(answer, call) : { args };
}

/** An approval is bound to the arguments on its card, so those run, with the person's edits. */
function decisionOf({ decision, card, args: edits }: Answered<CallCard>, call: Call): CallDecision {
  if (decision === "skip") return { outcome: "skipped" };
  if (decision === "done") return { outcome: "done" };
  return { args: editArgs(card.args, edits && (call.fill?.(edits) ?? edits)), edits };
}

function cardFor({ name, caution }: Tool, args: Args): { tool: string; args: Args; caution?: string } {
  return { tool: name, args, ...caution && { caution } };
}
