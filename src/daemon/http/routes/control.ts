/** Commands on a run that exists. */
import * as z from "zod";
import { Text, Usd } from "../../../config/fields.ts";
import { Answer, type Approval, Omission } from "../../../protocol/approval.ts";
import { Args } from "../../../protocol/conversation.ts";
import { InputError } from "../../../protocol/errors.ts";
import { openApprovals, type RunView } from "../../../protocol/run_view.ts";
import { cancelRun } from "../../../service/control.ts";
import { isActive, viewRun } from "../../../service/queries.ts";
import { submitAnswer, submitResume } from "../../../service/queue.ts";
import { forkRun } from "../../../service/rewind.ts";
import { undoRun } from "../../../service/undo.ts";
import { HttpError, inField } from "../errors.ts";
import { type Call, type Route, route } from "../route.ts";
import { describeRun, Files, Run } from "../run_schemas.ts";
import { waitForStop, WaitSeconds, waitUntil } from "../wait.ts";
import { runOf } from "./runs.ts";

const PICK_UP_SECONDS = 2;

const Waiting = z.object({ wait: WaitSeconds.optional().describe("Seconds to wait for the run to stop again.") });
type Waiting = z.infer<typeof Waiting>;

const Decision = z.object({
  decision: Answer.shape.decision.default("approve"),
  args: Args.optional().describe("Arguments of the call to change. Null removes one."),
  choice: Text.optional().describe("The project, on a card that offers several."),
  approval: Text.optional().describe("The card's id. With it, a late answer cannot approve a newer card."),
});
type Decision = z.infer<typeof Decision>;

const Force = z.boolean().optional().describe("Overwrite changes that were made to the files since.");
const Budget = Usd.optional().describe("The new total, in USD.");

export const CONTROL_ROUTES: Route[] = [
  route({
    method: "POST",
    path: "/api/plans/{id}/approve",
    name: "answerRun",
    summary: "Answer the run's own card: its plan, its first write or its project",
    access: "user",
    query: Waiting,
    body: Decision,
    result: Run,
    handle: (call) => answer(call),
  }),
  route({
    method: "POST",
    path: "/api/plans/{id}/nodes/{nid}/approve",
    name: "answerNode",
    summary: "Approve, change or skip what a node waits for",
    access: "user",
    query: Waiting,
    body: Decision,
    result: Run,
    handle: (call) => answer(call, nodeOf(call)),
  }),
  route({
    method: "POST",
    path: "/api/plans/{id}/nodes/{nid}/rewind",
    name: "rewindRun",
    summary: "Fork the run at a node, with the files as they were then",
    access: "user",
    query: Waiting,
    body: z.object({
      args: Decision.shape.args,
      tool: Text.optional(),
      prompt: Text.optional(),
      force: Force,
      budget: Budget,
    }),
    statuses: { 201: "The fork." },
    result: Run,
    async handle(call) {
      const { service, body } = call;
      const [id, node] = [stopped(call), nodeOf(call)];
      if (body.prompt && (body.tool || body.args)) {
        throw new HttpError(400, "A node has a prompt or a tool call. Leave out tool and args.", "prompt");
      }
      const fork = await forkRun(service, id, { ...body, node }, true).catch((error) => {
        // Its subclasses are about the files, the role or the rate, not the edit.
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
    method: "POST",
    path: "/api/plans/{id}/resume",
    name: "resumeRun",
    summary: "Go on from where a run stopped",
    access: "user",
    query: Waiting,
    body: z.object({ budget: Budget }),
    result: Run,
    async handle(call) {
      const { id, status } = viewRun(call.service, runOf(call));
      if (status === "planned") throw new HttpError(409, `Run ${id} has not begun. Approve its plan to start it.`);
      if (status === "running" || status === "done") throw new HttpError(409, `Run ${id} is ${status}.`);
      await submitResume(call.service, id, call.body);
      return progressOf(call, id);
    },
  }),
  route({
    method: "POST",
    path: "/api/plans/{id}/undo",
    name: "undoRun",
    summary: "Take back a run's changes to its files, or take back the undo",
    access: "user",
    body: z.object({ force: Force }),
    result: z.object({ id: z.string(), undone: z.boolean(), files: Files, unrestorable: z.array(Omission) }),
    async handle(call) {
      const id = stopped(call);
      return { id, ...await undoRun(call.service, id, call.body) };
    },
  }),
];

function nodeOf(call: Call): string {
  const [view, node] = [viewRun(call.service, runOf(call)), call.param("nid")];
  if (!view.nodes.has(node)) throw new HttpError(404, `Run ${view.id} has no node "${node}".`, "nid");
  return node;
}

function stopped(call: Call): string {
  const { id, status } = viewRun(call.service, runOf(call));
  if (status === "running") throw new HttpError(409, `Run ${id} is still running. Wait for it, or cancel it.`);
  return id;
}

async function answer(call: Call<Waiting, Decision>, node?: string): Promise<z.infer<typeof Run>> {
  const { service, body: { approval, ...given } } = call;
  const view = viewRun(service, runOf(call));
  const { id, card } = chooseCard(view, node, approval);
  const field = given.args ? "args" : card.kind === "project" && given.decision === "approve" ? "choice" : "decision";
  await inField(field, () => submitAnswer(service, view.id, id, given));
  return progressOf(call, view.id);
}

/** Never guesses among several: each is a different action. */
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
async function progressOf(call: Call<Waiting>, id: string): Promise<z.infer<typeof Run>> {
  const { service, query: { wait } } = call;
  const isTakenUp = async (): Promise<boolean> =>
    !await isActive(service, id) || viewRun(service, id).status === "running";
  await (wait === undefined ? waitUntil(call, PICK_UP_SECONDS, isTakenUp) : waitForStop(call, id, wait));
  return describeRun(service, id);
}
