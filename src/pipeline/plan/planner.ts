/** Has a model write the plan. An invalid one goes back with the reason. */
import type { Role } from "../../config/settings.ts";
import type { Message } from "../../protocol/conversation.ts";
import { InputError } from "../../protocol/errors.ts";
import type { Plan } from "../../protocol/plan.ts";
import { paragraphs } from "../../protocol/text.ts";
import type { Tools } from "../../tools/registry.ts";
import { askModel, moveUp, userMessage } from "../ask_model.ts";
import { catalogueFor } from "../conversation/offer.ts";
import { parsePlan } from "../plan_file.ts";
import { PROMPTS } from "../prompts.ts";
import type { Failure, Run } from "../run.ts";
import { recalled } from "../surroundings/memory.ts";
import { survey } from "../surroundings/survey.ts";

const TRIES = 3;

interface PlannerFailure extends Failure {
  /** The last step of the attempt. */
  key: string;
  /** The model answered, but never with a valid plan. */
  invalid?: boolean;
}

export async function writePlan(run: Run, hard: boolean): Promise<Plan | PlannerFailure> {
  let role: Role = hard ? "worker" : "cheap";
  for (let attempt = 1;; attempt++) {
    const outcome = await converse(run, role, `plan/${attempt}`);
    if (!("error" in outcome)) return outcome;
    if (role === "cheap" && await moveUp(run, `${outcome.key}/move-up`, outcome)) role = "worker";
    else if (outcome.invalid && run.view.request.mode !== "deep") return outcome;
    else if (!run.steps.resumedAfter(outcome.key, "failed")) return outcome;
  }
}

async function converse(run: Run, role: Role, prefix: string): Promise<Plan | PlannerFailure> {
  const surroundings = await survey(run);
  const tools: Tools = new Map([...run.core.tools].filter(([name]) => surroundings.tools.includes(name)));
  const { task = "", values = {} } = run.view.request;
  const system = `${PROMPTS.plan}\nTools:\n${surroundings.catalogue ?? catalogueFor(tools, task)}`;
  const repeats = "now" in values &&
    "The plan will be run again and again. {{now}} is the time of each run, and {{previous}} the last run's answer.";
  const messages: Message[] = [
    userMessage(run, paragraphs(surroundings.text, await recalled(run), repeats, `Task: ${task}`)),
  ];

  for (let turn = 1;; turn++) {
    const key = `${prefix}/model/${turn}`;
    const { reply, error = "", badInput } = await askModel(run, { key, role, stage: "plan", system, messages });
    if (!reply) return { key, error, badInput };
    try {
      if (reply.cutOff) throw new InputError("The plan was cut off by the output limit. Make it shorter.");
      return await parsePlan(reply.text, { name: "plan", tools, lenient: true, values: Object.keys(values) });
    } catch (problem) {
      if (!(problem instanceof InputError)) throw problem;
      const reason = problem.message;
      await run.steps.step(`${key}/rejected`, () => ({ type: "plan.rejected", reason }));
      if (turn === TRIES) return { key, invalid: true, error: `No valid plan came back in ${TRIES} tries. ${reason}` };
      const feedback = `That plan is invalid: ${reason}\nAnswer with the whole corrected plan.`;
      messages.push({ role: "assistant", ...reply, calls: [] }, userMessage(run, feedback));
    }
  }
}
