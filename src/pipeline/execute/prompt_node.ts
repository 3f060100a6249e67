/** A prompt node is a task for a model. The cheap model tries first, unless the task is hard. */
import { paragraphs } from "../../base/text.ts";
import { findProfile } from "../../config/profiles.ts";
import { type Context, contextOf } from "../../context/context.ts";
import { fitInstructions } from "../../instructions/instructions.ts";
import { recalled } from "../../memory/recall.ts";
import { referencesIn } from "../../protocol/graph.ts";
import { keys } from "../../protocol/keys.ts";
import type { PromptNode } from "../../protocol/plan.ts";
import { ask, mayRetry } from "../../run/approvals.ts";
import { escalating } from "../../run/escalate.ts";
import { toolsOf, toolsOnApproval } from "../../run/grant.ts";
import type { Assignment } from "../../run/method.ts";
import type { Policy } from "../../run/policy.ts";
import { retryOnResume, type StepFailure } from "../../run/retries.ts";
import type { Run } from "../../run/run.ts";
import { warmUpSandbox } from "../../run/sandbox.ts";
import { hasMaterial } from "../../run/task.ts";
import { beginAttempt } from "../../small_models/attempt.ts";
import { acts } from "../../tools/tool.ts";
import { startLoop } from "./loop/loop.ts";
import { modelSizeFor } from "./model_size.ts";
import { fillPrompt } from "./references.ts";
import type { NodeOutcome, NodeResults } from "./run_graph.ts";

/** The part of an assignment that is the same for any model. */
type DraftAssignment = Omit<Assignment, "model" | "follows">;

const HALF_DONE = "Another model tried this and failed. It may have left work half done.";

export async function runPromptNode(run: Run, node: PromptNode, results: NodeResults): Promise<NodeOutcome> {
  const context = await contextOf(run);
  const first = await firstAssignment(run, node, results, context);
  if (!await mayStart(run, first)) return { status: "skipped", output: "", error: "Skipped by the user." };

  const mayRunCode = !run.steps.replaying &&
    first.tools.some((name) => run.service.tools.get(name)?.effect === "execute");
  await using _warmUp = mayRunCode ? warmUpSandbox(run) : undefined;
  let assignment = await assign(run, first, context);
  let attempt = await beginAttempt(run, assignment, startLoop);
  const permitted = (failure: StepFailure): Promise<boolean> | boolean => mayEscalateNode(run, node, failure);
  const work = escalating(run, { role: first.role, node: node.id, permitted }, async (role) => {
    // The same model goes on with its conversation. A stronger one starts afresh.
    if (role !== assignment.role) {
      const text = paragraphs(first.text, attempt.acted && HALF_DONE);
      assignment = await assign(run, { ...first, attempt: 2, role, text }, context);
      attempt = await beginAttempt(run, assignment, startLoop);
    }
    return await attempt.work();
  });

  const result = await retryOnResume(run.steps, work);
  const untrusted = attempt.untrusted || context.untrusted;
  return result.error === undefined
    ? { status: "done", ...result, untrusted }
    : { status: "failed", ...result, untrusted, final: true };
}

/** A tiny model is spared the environment, and gets a recap in place of a follow-up's whole conversation. */
async function assign(
  run: Run,
  draft: DraftAssignment,
  { environment, instructions, recap }: Context,
): Promise<Assignment> {
  const model = await modelSizeFor(run, draft.node, draft.attempt, draft.role);
  const isTiny = model.size === "tiny";
  const follows = run.task.after !== undefined && !isTiny;
  const runsCommands = draft.tools.some((name) => run.service.tools.get(name)?.effect === "execute");
  const standing = fitInstructions(instructions, model);
  const text = paragraphs(!isTiny && runsCommands && environment, standing, !follows && recap, draft.text);
  return { ...draft, model, follows, text, question: draft.question && paragraphs(standing, draft.question) };
}

async function firstAssignment(
  run: Run,
  node: PromptNode,
  results: NodeResults,
  context: Context,
): Promise<DraftAssignment> {
  const { policy, planned: { plan, grant } } = run;
  const isRepair = !plan.nodes.includes(node);
  const memories = policy.recalls === "everyone" ? await recalled(run) : "";
  const { text } = await run.steps.step(keys.prompt(node.id), () => {
    // A repair's prompt is used word for word, like a task.
    const text = opening(run, node, results, paragraphs(context.text, memories), isRepair ? "task" : policy.prompts);
    return { type: "prompt.filled", node: node.id, text };
  }, run.fingerprint([node.prompt, node.needs.map((id) => results.get(id)?.output)]));
  const standsAlone = policy.prompts === "task" && !isRepair && !hasMaterial(run.task) && !memories;
  return {
    node,
    attempt: 1,
    role: run.isHard || isRepair ? "worker" : "cheap",
    tools: toolsOf(node, context.tools, run.service.tools).filter((name) => grant.tools.includes(name)),
    onApproval: toolsOnApproval(node, context.tools, run.service.tools),
    text,
    question: standsAlone ? node.prompt : undefined,
  };
}

/** The instruction comes last, where small models heed it best. */
function opening(run: Run, node: PromptNode, results: NodeResults, context: string, kind: Policy["prompts"]): string {
  const unreferenced = node.needs.filter((id) => !referencesIn(node.prompt).includes(id) && results.get(id)?.output);
  const earlierSteps = (): string[] => unreferenced.map((id) => fillPrompt(run, results, `Step ${id} gave: {{${id}}}`));
  return paragraphs(
    (node.tools?.length !== 0 || hasMaterial(run.task)) && context,
    node.profile !== undefined &&
      `You are the ${node.profile}. ${findProfile(run.service.settings, node.profile).role}`,
    ...kind === "step" ? [`This is one step of a larger task: ${run.task.text}`, ...earlierSteps()] : [],
    kind === "task" ? `Task: ${node.prompt}` : fillPrompt(run, results, node.prompt),
  );
}

/** A high-risk node asks at each call that has a side effect. If it can make none, the node itself is the action. */
async function mayStart(run: Run, { node, tools }: DraftAssignment): Promise<boolean> {
  if (node.risk !== "high" || tools.some((name) => acts(run.service.tools.get(name)))) return true;
  const card = { kind: "prompt", prompt: node.prompt, reason: "The plan marks this node as high risk." } as const;
  return (await ask(run.steps, { id: keys.nodeApproval(node.id), node: node.id, card })).decision !== "skip";
}

function mayEscalateNode(run: Run, node: PromptNode, { failedAt, error }: StepFailure): Promise<boolean> | boolean {
  // A profile that names its model keeps it.
  if (node.profile && findProfile(run.service.settings, node.profile).model) return false;
  const id = keys.approval(keys.escalation(failedAt));
  return mayRetry(run, { id, node: node.id, prompt: node.prompt, reason: error });
}
