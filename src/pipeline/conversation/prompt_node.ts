import { findProfile } from "../../config/profiles.ts";
import type { Role } from "../../config/settings.ts";
import type { PromptNode } from "../../protocol/plan.ts";
import { paragraphs } from "../../protocol/text.ts";
import { ask } from "../../store/approvals.ts";
import { acts } from "../../tools/registry.ts";
import { chooseAids } from "../aids/choose.ts";
import { moveUp } from "../ask_model.ts";
import type { Outcome, Results } from "../execute.ts";
import type { Execution } from "../execution.ts";
import { toolsOf } from "../grant.ts";
import { referencesIn } from "../graph.ts";
import { mayRedo } from "../optional_card.ts";
import { fillPrompt } from "../references.ts";
import type { Run } from "../run.ts";
import { recalled } from "../surroundings/memory.ts";
import { survey } from "../surroundings/survey.ts";
import type { Attempt, Brief } from "./attempt.ts";
import { Conversation } from "./conversation.ts";

export async function runPromptNode(execution: Execution, node: PromptNode, results: Results): Promise<Outcome> {
  const { run, planned } = execution;
  const surroundings = await survey(run);
  const tools = toolsOf(node, surroundings.tools).filter((name) => planned.grant.tools.includes(name));
  const inputs = node.needs.map((id) => results.get(id)?.output);
  const memories = planned.origin === "direct" || run.view.request.swarm ? await recalled(run) : "";
  const { text } = await run.steps.step(
    `node/${node.id}/prompt`,
    () => ({
      type: "prompt.filled",
      node: node.id,
      text: opening(execution, node, results, paragraphs(surroundings.text, memories)),
    }),
    run.fingerprint([node.prompt, inputs]),
  );
  if (!await clearToStart(execution, node, tools)) {
    return { status: "skipped", output: "", error: "Skipped by the user." };
  }

  const isRepair = !planned.plan.nodes.includes(node);
  const question = planned.origin === "direct" && !isRepair && !hasContext(run) && !memories ? node.prompt : undefined;
  let role: Role = execution.hard || isRepair ? "worker" : "cheap";
  let attempt = await begin(execution, { node, attempt: 1, role, tools, text, question });
  while (true) {
    const { key, ...outcome } = await attempt.proceed();
    const untrusted = attempt.untrusted || surroundings.untrusted;
    if (outcome.error === undefined) return { status: "done", ...outcome, untrusted };

    const failure = { node: node.id, error: outcome.error, badInput: outcome.badInput };
    const redo = { id: `${key}/move-up/approval`, node: node.id, prompt: node.prompt, reason: outcome.error };
    // A profile that names its model keeps it.
    const permitted = (): Promise<boolean> | boolean =>
      !(node.profile && findProfile(run.core.settings, node.profile).model) && mayRedo(run, redo);
    if (role === "cheap" && await moveUp(run, `${key}/move-up`, failure, permitted)) {
      role = "worker";
      const note = attempt.acted && "Another model tried this and failed. It may have left work half done.";
      attempt = await begin(execution, { node, attempt: 2, role, tools, text: paragraphs(text, note) });
    } else if (!run.steps.resumedAfter(key, "failed")) {
      return { status: "failed", ...outcome, untrusted, final: true };
    }
  }
}

async function begin(execution: Execution, brief: Brief): Promise<Attempt> {
  const aids = await chooseAids(execution, brief);
  if (aids.way !== "program") return new Conversation(execution, brief, aids);
  return new (await import("../aids/programmer.ts")).Programmer(execution, brief, aids);
}

/** The instruction comes last, where small models heed it best. */
function opening({ run, planned }: Execution, node: PromptNode, results: Results, surroundings: string): string {
  const { request } = run.steps.started;
  const isStep = planned.origin === "planner" && planned.plan.nodes.includes(node);
  // A task is not a template, and neither are an audit's findings.
  const literal = planned.origin === "direct" || !planned.plan.nodes.includes(node);
  const unreferenced = node.needs.filter((id) => !referencesIn(node.prompt).includes(id) && results.get(id)?.output);
  return paragraphs(
    (node.tools?.length !== 0 || hasContext(run)) && surroundings,
    node.profile !== undefined && `You are the ${node.profile}. ${findProfile(run.core.settings, node.profile).role}`,
    isStep && `This is one step of a larger task: ${request.task}`,
    ...isStep ? unreferenced.map((id) => fillPrompt(run, results, `Step ${id} gave: {{${id}}}`)) : [],
    literal ? `Task: ${node.prompt}` : fillPrompt(run, results, node.prompt),
  );
}

function hasContext({ view: { request } }: Run): boolean {
  return (request.chat ?? request.files ?? request.payload) !== undefined;
}

/** A high-risk node asks at each call that has a side effect. If it can make none, the node itself is the action. */
async function clearToStart({ run }: Execution, node: PromptNode, tools: string[]): Promise<boolean> {
  if (node.risk !== "high" || tools.some((name) => acts(run.core.tools.get(name)))) return true;
  const card = { kind: "prompt", prompt: node.prompt, reason: "The plan marks this node as high risk." } as const;
  return (await ask(run.steps, { id: `node/${node.id}/approval`, node: node.id, card })).decision !== "skip";
}
