/** Commands on a run that exists. Any process may give them. */
import { InputError } from "../base/errors.ts";
import type { Answer, Approval } from "../protocol/approval.ts";
import { editArgs } from "../protocol/conversation.ts";
import { keys } from "../protocol/keys.ts";
import { ResumeOptions } from "../protocol/request.ts";
import { openApprovals, type RunView } from "../protocol/run_view.ts";
import type { Service } from "../run/run.ts";
import { taskOf } from "../run/task.ts";
import { hasMask } from "../secrets/redact.ts";
import { checkArgs } from "../tools/spec.ts";
import { checkAccess, checkAllowedForRole, checkAnswerOfRole } from "../users/roles.ts";
import { withToolsOf } from "../users/users.ts";
import { drive, type Watch } from "./drive.ts";
import { familyOf, viewRun } from "./queries.ts";
import { checkAllowed } from "./start.ts";

export type { ResumeOptions };

const CANCEL_WAIT_MS = 15_000;
const POLL_MS = 50;
const ANSWERED = "That has been answered already.";

/** Goes on from where the run stopped. A run that is done is returned as it is. */
export async function resumeRun(service: Service, id: string, options: ResumeOptions, watch: Watch): Promise<RunView> {
  const view = await continueRun(service, id, options, watch);
  if (!view) {
    throw new InputError(`Run ${id} is running in another process. Follow it with \`agentcore logs ${id} --follow\`.`);
  }
  return view;
}

/** Like `resumeRun`, but returns nothing when the run has an owner, which will see to it. */
export async function continueRun(
  service: Service,
  id: string,
  options: ResumeOptions,
  watch: Watch,
): Promise<RunView | undefined> {
  const { runs } = service.store;
  checkAccess(service, id);
  checkAllowedForRole(service, options);
  if (options.allow?.length) await checkAllowed(service, options);
  if (!runs.acquire(id)) return undefined;
  const view = runs.view(id);
  const obstacle = view.status === "done" ? undefined : obstacleTo(service, view);
  if (view.status !== "done" && !obstacle) {
    return await drive(service, id, watch, { type: "run.resumed", from: view.status, ...ResumeOptions.parse(options) });
  }
  runs.release(id, view);
  if (obstacle) throw new InputError(obstacle);
  return view;
}

/** A run cannot go on from files that are no longer as it left them. */
export function checkResumable(service: Service, view: RunView): void {
  const obstacle = obstacleTo(service, view);
  if (obstacle) throw new InputError(obstacle);
}

function obstacleTo(service: Service, view: RunView): string | undefined {
  const { id, undone } = view;
  const task = taskOf(view.request);
  if (task.kind === "agent") {
    return `Run ${id} was a conversation, which cannot go on. Begin another: agentcore agent run ${task.agent}`;
  }
  if (task.kind === "child") {
    return `Run ${id} is a sub-agent, and goes on only with run ${task.ancestors.at(-1)?.run}.`;
  }
  if (undone) return `Run ${id} was undone, so what it did so far is gone. \`agentcore undo ${id}\` brings it back.`;
  const family = familyOf(service, view);
  const fork = family.slice(family.findIndex((run) => run.id === id) + 1).findLast((run) =>
    !run.undone && run.files.length > 0
  );
  return fork &&
    `The fork ${fork.id} has changed the files of run ${id}. Go on with that, or first \`agentcore undo ${fork.id}\`.`;
}

/** Records the answer. The run's owner takes it up; if there is none, `continueRun` does. */
export async function answerApproval(service: Service, id: string, approvalId: string, answer: Answer): Promise<void> {
  const { store, user: { id: user } } = service;
  const view = viewRun(service, id);
  const runsOwn = withToolsOf(service, view.user);
  if (answer.args) await runsOwn.loadTools({});
  const approval = openApprovals(view).find((open) => open.id === approvalId);
  if (!approval) throw new InputError(ANSWERED);
  checkResumable(service, view);
  checkAnswerOfRole(service, approval.card, answer);
  checkAnswer(runsOwn, approval, answer);
  const event = {
    type: "approval.answered",
    id: approvalId,
    node: approval.node,
    kind: approval.card.kind,
    by: user,
    ...answer,
  } as const;
  if (!await store.journal.append(id, event, { key: keys.answer(approvalId) })) throw new InputError(ANSWERED);
  if (answer.decision === "always") store.workspaces.trust(view.user, view.workspace);
}

/** A wrong answer is refused here, so that it does not use the approval up. */
function checkAnswer({ tools }: Service, { card }: Approval, { decision, args, choice, text }: Answer): void {
  if (card.kind !== "question" && text !== undefined) throw new InputError("Only a question is answered in words.");
  if (card.kind === "question" && decision !== "skip" && !text?.trim()) {
    throw new InputError("This is a question. Answer it in words (--answer TEXT), or skip it.");
  }
  if (decision === "always" && card.kind !== "write") {
    throw new InputError("Only a task's first write can be allowed always.");
  }
  if (decision === "done" && card.kind !== "unknown-outcome") {
    throw new InputError("Only a call of unknown outcome can be marked as done.");
  }
  if (card.kind === "project" && decision !== "skip" && !card.choices.includes(choice ?? "")) {
    throw new InputError(`Choose one of the projects ${card.choices.join(", ")}.`);
  }
  if (args === undefined) return;
  const tool = "tool" in card ? tools.get(card.tool) : undefined;
  if (!tool || !("args" in card)) {
    throw new InputError("This approval has no arguments to change. Name a node that waits.");
  }
  const checked = checkArgs(tool, editArgs(card.args, args));
  if ("problem" in checked) throw new InputError(checked.problem);
  refuseMasks(args);
}

/** What a person edits was shown to them redacted, and the mask must not take the secret's place. */
export function refuseMasks(edits: unknown): void {
  if (hasMask(JSON.stringify(edits))) throw new InputError("The edit holds a [redacted:…] mask. Give the real value.");
}

/** Returns once the run has stopped and its processes have ended. It can be resumed. */
export async function cancelRun(service: Service, id: string): Promise<RunView> {
  const { store, user: { id: user }, clock } = service;
  checkAccess(service, id);
  store.queue.remove(id);
  const deadline = clock.now() + CANCEL_WAIT_MS;
  for (let asked = false; !store.runs.acquire(id); asked = true) {
    if (!asked) await store.journal.append(id, { type: "cancel.requested", by: user });
    if (clock.now() > deadline) throw new Error(`Run ${id} has been told to stop, but its process does not respond.`);
    await clock.sleep(POLL_MS);
  }
  try {
    const { status } = store.runs.view(id);
    if (status !== "done" && status !== "failed" && status !== "cancelled") {
      await store.journal.append(id, { type: "run.stopped", status: "cancelled", error: "Cancelled.", early: true });
    }
  } finally {
    store.runs.release(id);
  }
  for (const child of store.runs.children(id)) await cancelRun(service, child.id);
  return store.runs.view(id);
}

/** Prompt nodes read it before their next turn, and the auditor counts it as part of the task. */
export async function sendMessage(service: Service, id: string, text: string): Promise<void> {
  checkAccess(service, id);
  await service.store.journal.append(id, { type: "message.sent", text, by: service.user.id });
}
