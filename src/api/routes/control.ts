/** Commands on a run that exists. */
import * as z from "zod";
import { InputError } from "../../base/errors.ts";
import { Answer, type Approval, type Card, Omission } from "../../protocol/approval.ts";
import { Args } from "../../protocol/conversation.ts";
import { openApprovals, type RunView } from "../../protocol/run_view.ts";
import { isActive, viewRun } from "../../service/history.ts";
import { Count, Text, Usd } from "../../service/inputs.ts";
import { submitAnswer, submitResume } from "../../service/queue.ts";
import { forkRun } from "../../service/rewind.ts";
import { cancelRun } from "../../service/runs.ts";
import { undoRun } from "../../service/undo.ts";
import { HttpError, inField } from "../errors.ts";
import { type ApiRoute, route, type RouteCall } from "../route.ts";
import { describeRun, Files, Run } from "../run_schemas.ts";
import { waitForStop, WaitSeconds, waitUntil } from "../wait.ts";
import { runOf } from "./runs.ts";

const PICK_UP_SECONDS = 2;

const WaitQuery = z.object({ wait: WaitSeconds.optional().describe("Seconds to wait for the run to stop again.") });
type WaitQuery = z.infer<typeof WaitQuery>;

const Decision = z.object({
  decision: Answer.shape.decision.default("approve"),
  args: Args.optional().describe("Arguments of the call to change. Null removes one."),
  choice: Text.optional().describe("The project, on a card that offers several."),
  text: Text.optional().describe("The answer to a question."),
  approval: Text.optional().describe("The card's id. With it, a late answer cannot approve a newer card."),
});
type Decision = z.infer<typeof Decision>;

const Force = z.boolean().optional().describe("Overwrite changes that were made to the files since.");
const Budget = Usd.optional().describe("The new total, in USD.");
const NewLimit = Count.optional().describe("The new limit for each node.");

/** What the routes share that set a run going again. */
const CONTINUES_RUN = { method: "POST", access: "user", query: WaitQuery, result: Run } as const;

export const CONTROL_ROUTES: ApiRoute[] = [
  route({
    ...CONTINUES_RUN,
    path: "/api/plans/{id}/approve",
    name: "answerRun",
    summary: "Answer the run's own card: its plan, its first write or its project",
    body: Decision,
    handle: (call) => answer(call),
  }),
  route({
    ...CONTINUES_RUN,
    path: "/api/plans/{id}/nodes/{nid}/approve",
    name: "answerNode",
    summary: "Approve, change or skip what a node waits for",
    body: Decision,
    handle: (call) => answer(call, nodeOf(call)),
  }),
  route({
    ...CONTINUES_RUN,
    path: "/api/plans/{id}/nodes/{nid}/rewind",
    name: "rewindRun",
    summary: "Fork the run at a node, with the files as they were then",
    body: z.object({
      args: Decision.shape.args,
      tool: Text.optional(),
      prompt: Text.optional(),
      force: Force,
      budget: Budget,
    }),
    statuses: { 201: "The fork." },
    async handle(call) {
      const { service, body } = call;
      const [id, node] = [stopped(call), nodeOf(call)];
      if (body.prompt && (body.tool || body.args)) {
        throw new HttpError(400, "A node has a prompt or a tool call. Leave out tool and args.", "prompt");
      }
      const fork = await forkRun(service, id, { ...body, node }, true).catch((error) => {
        // A subclass of InputError is about the files, the role or the rate, and not about the edit.
        if (error?.constructor !== InputError) throw error;
        const isUnknownTool = body.tool && !service.tools.has(body.tool);
        const field = isUnknownTool ? "tool" : (["args", "tool", "prompt"] as const).find((name) => body[name]);
        throw new HttpError(400, error.message, field);
      });
      return progressOf(call, fork);
    },
  }),
  route({
    method: "POST",
    path: "/api/plans/{id}/cancel",
    name: "cancelRun",
    summary: "Stop a run and its processes",
    access: "user",
    result: Run,
    handle: async (call) => describeRun(call.service, (await cancelRun(call.service, runOf(call))).id),
  }),
  route({
    ...CONTINUES_RUN,
    path: "/api/plans/{id}/resume",
    name: "resumeRun",
    summary: "Go on from where a run stopped",
    body: z.object({
      budget: Budget,
      max_steps: NewLimit,
      max_tool_calls: NewLimit,
      max_model_calls: NewLimit,
    }),
    async handle(call) {
      const { id, status } = viewRun(call.service, runOf(call));
      if (status === "planned") throw new HttpError(409, `Run ${id} has not begun. Approve its plan to start it.`);
      if (status === "running" || status === "done") throw new HttpError(409, `Run ${id} is ${status}.`);
      const { budget, max_steps: maxSteps, max_tool_calls: maxToolCalls, max_model_calls: maxModelCalls } = call.body;
      await submitResume(call.service, id, { budget, maxSteps, maxToolCalls, maxModelCalls });
      return progressOf(call, id);
    },
  }),
  route({
    method: "POST",
    path: "/api/plans/{id}/undo",
    name: "undoRun",
    summary: "Take back a run's changes to its files, or take back the undo",
    access: "user",
    body: z.object({
      force: Force,
      paths: z.array(z.string()).min(1).optional().describe("Only these files and folders of the workspace."),
    }),
    result: z.object({
      id: z.string(),
      undone: z.boolean(),
      files: Files,
      unrestorable: z.array(Omission),
      unsure: z.array(Omission),
    }),
    async handle(call) {
      const id = stopped(call);
      return { id, ...await undoRun(call.service, id, call.body) };
    },
  }),
];

function nodeOf(call: RouteCall): string {
  const [view, node] = [viewRun(call.service, runOf(call)), call.param("nid")];
  if (!view.nodes.has(node)) throw new HttpError(404, `Run ${view.id} has no node "${node}".`, "nid");
  return node;
}

function stopped(call: RouteCall): string {
  const { id, status } = viewRun(call.service, runOf(call));
  if (status === "running") throw new HttpError(409, `Run ${id} is still running. Wait for it, or cancel it.`);
  return id;
}

async function answer(call: RouteCall<WaitQuery, Decision>, node?: string): Promise<z.infer<typeof Run>> {
  const { service, body: { approval, ...given } } = call;
  const view = viewRun(service, runOf(call));
  const { id, card } = chooseCard(view, node, approval);
  await inField(fieldAtFault(card, given), () => submitAnswer(service, view.id, id, given));
  return progressOf(call, view.id);
}

function fieldAtFault({ kind }: Card, { decision, args, text }: Answer): keyof Answer {
  if (args) return "args";
  if (text !== undefined || (kind === "question" && decision === "approve")) return "text";
  return kind === "project" && decision === "approve" ? "choice" : "decision";
}

/** It never guesses among several approvals, because each allows a different action. */
function chooseCard(view: RunView, node: string | undefined, wanted: string | undefined): Approval {
  const open = openApprovals(view);
  const here = open.filter((one) => node ? one.node === node : !one.node || one.card.kind === "write");
  const [chosen, another] = here.filter(({ id }) => id === (wanted ?? id));
  if (chosen && !another) return chosen;
  if (another) throw new HttpError(409, "Several cards are open. Give the id of one as approval.", "approval");
  if (wanted) throw new HttpError(409, `The card "${wanted}" is not open here. It may have been answered.`, "approval");
  const waiting = open.map((one) => one.node ? `node ${one.node}` : `its ${one.card.kind} card`).join(", ");
  throw new HttpError(
    409,
    `No card is open here. Run ${view.id} ${waiting ? `waits at ${waiting}` : `is ${view.status}`}.`,
  );
}

/** Gives the daemon a moment to take the run up, so that the answer does not show the state that was just left. */
async function progressOf(call: RouteCall<WaitQuery>, id: string): Promise<z.infer<typeof Run>> {
  const { service, query: { wait } } = call;
  const isTakenUp = (): boolean => !isActive(service, id) || viewRun(service, id).status === "running";
  await (wait === undefined ? waitUntil(call, PICK_UP_SECONDS, isTakenUp) : waitForStop(call, id, wait));
  return describeRun(service, id);
}
