/**
 * The key of every step, with the type of the event that it records. Keys are stored, so their spelling never changes, even where the code now uses another word (`survey` is the context).
 * A key names a node and a place in it, never a global order, so parallel nodes get the same keys however they interleave.
 */
import type { RunEvent, Stage } from "./events.ts";

type EventType = RunEvent["type"];

declare const RECORDS: unique symbol;
export type StepKey<Type extends EventType = EventType> = string & { readonly [RECORDS]: Type };

export type ModelKey = StepKey<"model.finished">;
export type CallKey = StepKey<"tool.finished">;
export type ApprovalKey = StepKey<"approval.requested">;

function key<Type extends EventType>(text: string): StepKey<Type> {
  return text as StepKey<Type>;
}

export const keys = {
  stage: (stage: Stage, round = 1) => key<"stage.started">(`stage/${stage}/${round}`),

  // Classify
  project: key<"project.matched">("project"),
  projectChoice: key<"approval.requested">("project/choice"),
  projectModel: (attempt: number) => key<"model.finished">(`project/model/${attempt}`),
  classify: key<"task.classified">("classify"),
  classifyModel: key<"model.finished">("classify/model"),

  // Plan
  context: key<"workspace.surveyed">("survey"),
  recall: key<"memory.recalled">("recall"),
  planner: (attempt: number, turn: number) => key<"model.finished">(`plan/${attempt}/model/${turn}`),
  planRejected: (turn: ModelKey) => key<"plan.rejected">(`${turn}/rejected`),
  planAbandoned: key<"notice">("plan/abandoned"),
  plan: key<"plan.made">("plan"),

  // Execute: a tool node and its healing
  nodeCall: (node: string, attempt: number) => key<"tool.finished">(`node/${node}/attempt/${attempt}`),
  fix: (call: CallKey) => key<"fix.found">(`${call}/fix`),
  fixModel: (call: CallKey) => key<"model.finished">(`${call}/fix/model`),
  heal: (call: CallKey) => key<"retry.decided">(`${call}/heal`),
  install: (call: CallKey) => key<"tool.finished">(`${call}/install`),
  learned: (call: CallKey) => key<"notice">(`${call}/learned`),

  // Execute: a prompt node
  prompt: (node: string) => key<"prompt.filled">(`node/${node}/prompt`),
  aids: (node: string, attempt: number) => key<"aids.chosen">(`node/${node}/attempt/${attempt}/aids`),
  turn: (node: string, attempt: number, turn: number) =>
    key<"model.finished">(`node/${node}/attempt/${attempt}/turn/${turn}`),
  size: (node: string, attempt: number) => key<"model.sized">(`node/${node}/attempt/${attempt}/size`),
  summary: (turn: ModelKey) => key<"model.finished">(`${turn}/summary`),
  compaction: (turn: ModelKey) => key<"conversation.compacted">(`${turn}/compaction`),
  closing: (turn: ModelKey) => key<"model.finished">(`${turn}/closing`),
  budgetReport: (turn: ModelKey) => key<"model.finished">(`${turn}/report`),
  widening: (call: CallKey) => key<"grant.widened">(`${call}/widening`),
  messages: (turn: ModelKey) => key<"message.delivered">(`${turn}/messages`),
  call: (turn: ModelKey, number: number) => key<"tool.finished">(`${turn}/call/${number}`),
  sample: (turn: ModelKey, number: number) => key<"model.finished">(`${turn}/sample/${number}`),
  trial: (turn: ModelKey, name: string | number) => key<"trial.finished">(`${turn}/trial/${name}`),
  taskKind: (node: string, attempt: number) => key<"model.finished">(`node/${node}/attempt/${attempt}/kind`),
  reading: (node: string, attempt: number) => key<"files.read">(`node/${node}/attempt/${attempt}/reading`),
  inspection: (node: string, attempt: number) => key<"folder.inspected">(`node/${node}/attempt/${attempt}/inspection`),
  columnCheck: (turn: ModelKey) => key<"model.finished">(`${turn}/columns`),
  vote: (turn: ModelKey) => key<"vote.finished">(`${turn}/vote`),

  // Execute: any node or call
  intent: (call: CallKey, time: number) => key<"tool.started">(`${call}/intent/${time}`),
  escalation: (failed: StepKey) => key<"retry.decided">(`${failed}/move-up`),
  nodeEnd: (node: string, time = 1) => key<"node.finished">(`node/${node}/end/${time}`),
  change: key<"change.judged">("change"),

  // Audit
  check: (round: number, name: string) => key<"check.finished">(`audit/${round}/check/${name}`),
  checkCall: (check: StepKey<"check.finished">) => key<"tool.finished">(`${check}/call`),
  evidence: (round: number) => key<"prompt.filled">(`audit/${round}/evidence`),
  auditor: (round: number, turn: number) => key<"model.finished">(`audit/${round}/model/${turn}`),
  auditorReplaced: (turn: ModelKey) => key<"notice">(`${turn}/replaced`),
  audit: (round: number) => key<"audit.finished">(`audit/${round}`),
  repairRetry: (round: number) => key<"retry.decided">(`repair/${round}/retry`),
  repair: (round: number) => key<"repair.planned">(`repair/${round}`),

  // Approvals. A card's key is also its id. `time` counts the resumes after a refusal, each of which asks again.
  planApproval: (time = 1) => key<"approval.requested">(`plan/approval/${time}`),
  writeApproval: (time = 1) => key<"approval.requested">(`write/approval/${time}`),
  nodeApproval: (node: string) => key<"approval.requested">(`node/${node}/approval`),
  approval: (step: StepKey) => key<"approval.requested">(`${step}/approval`),
  /** A card that a tool shows itself, while it runs. */
  toolApproval: (call: CallKey) => key<"approval.requested">(`${call}/asks`),
  jobApproval: (call: CallKey) => key<"approval.requested">(`${call}/job`),
  hostApproval: (call: CallKey, host: string) => key<"approval.requested">(`${call}/host/${host}`),
  cautionApproval: (call: CallKey) => key<"approval.requested">(`${call}/caution`),
  repeatApproval: (intent: StepKey<"tool.started">) => key<"approval.requested">(`${intent}/again`),
  childApproval: (call: CallKey, id: string) => key<"approval.requested">(`${call}/child/${id}`),
  /** An approval has one answer, because the journal has one event for each key. */
  answer: (approvalId: string) => key<"approval.answered">(`${approvalId}/answer`),
};

/** Whether it is the key of a turn in a node's conversation. */
export function isTurn(key: string | undefined): key is ModelKey {
  return /^node\/.+\/attempt\/\d+\/turn\/\d+$/.test(key ?? "");
}

/** The key of the call that an intent belongs to. */
export function callOfIntent(intent: string): string {
  return intent.replace(/\/intent\/\d+$/, "");
}

/** The conversation and the turn in which a model made a call. A plan's own call has neither. */
export function turnOfCall(call: string): { attempt: string; turn: number } | undefined {
  const [, attempt, turn] = /^(node\/.+\/attempt\/\d+\/)turn\/(\d+)\//.exec(call) ?? [];
  return attempt === undefined ? undefined : { attempt, turn: Number(turn) };
}

/** Whether the id is of a `cautionApproval`, the run's own or one that a child has passed on. */
export function isCautionApproval(id: string): boolean {
  return id.endsWith("/caution");
}
