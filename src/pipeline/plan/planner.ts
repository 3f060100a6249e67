/** Has a model write the plan. An invalid one goes back with the reason. */
import { InputError } from "../../base/errors.ts";
import { paragraphs } from "../../base/text.ts";
import type { Role } from "../../config/settings.ts";
import { contextOf } from "../../context/context.ts";
import { catalogueFor } from "../../context/offer.ts";
import { fitInstructions } from "../../instructions/instructions.ts";
import { recalled } from "../../memory/recall.ts";
import type { Message } from "../../protocol/conversation.ts";
import { keys } from "../../protocol/keys.ts";
import type { Plan } from "../../protocol/plan.ts";
import { askModel, userMessage } from "../../run/ask_model.ts";
import { escalating } from "../../run/escalate.ts";
import { type Failure, retryOnResume, type StepFailure } from "../../run/retries.ts";
import type { Run } from "../../run/run.ts";
import { toolsNamed } from "../../tools/spec.ts";
import { modelSizeFor } from "../execute/model_size.ts";
import PROMPT from "./planner.txt" with { type: "text" };

const TRIES = 3;
const REPEATS = `The plan will be run again and again, on a schedule that is already set. \
{{now}} is the time of each run, and {{previous}} the last run's answer. \
{{previous.ID}} is the output of node ID in the last run, and is empty at first.
To tell what is new, fetch with a tool node and compare its two outputs in a prompt node, like this: \
"Before: {{previous.page}} Now: {{page}} List only what is new. If nothing is, or only dates, counters or footers \
differ, answer exactly [SILENT]". That answer sends the user no message, so give such a node no "contains" check.`;

/** `invalid` says that the model answered, but never with a valid plan. */
type Written = { plan?: Plan; invalid?: boolean } & Partial<StepFailure>;

/** Returns nothing if no valid plan came back and the task can be worked on directly instead. */
export async function askPlanner(run: Run): Promise<Plan | Failure | undefined> {
  const mayWorkDirectly = run.options.mode !== "deep";
  const attempt = escalating(run, { role: run.isHard ? "worker" : "cheap" }, (role, n) => writePlan(run, role, n));
  const { plan, invalid, error = "", badInput } = await retryOnResume<Written>(run.steps, async () => {
    const written = await attempt();
    // The run goes on without a plan then, so a later resume is not about this failure.
    return written.invalid && mayWorkDirectly ? { invalid: true } : written;
  });
  if (plan) return plan;
  if (!invalid || !mayWorkDirectly) return { error, badInput };
  await run.steps.step(
    keys.planAbandoned,
    () => ({ type: "notice", text: "No valid plan came back. Working directly." }),
  );
}

async function writePlan(run: Run, role: Role, attempt: number): Promise<Written> {
  // This loads the YAML library, which a direct task never needs.
  const { parsePlan } = await import("./plan_file.ts");
  const context = await contextOf(run);
  const tools = toolsNamed(run.service.tools, context.tools);
  const { text = "", values = {} } = run.task;
  const system = `${PROMPT}\nTools:\n${context.catalogue ?? catalogueFor(tools, run.service.redactor.text(text))}`;
  const instructions = context.instructions &&
    fitInstructions(context.instructions, await modelSizeFor(run, { id: "(planner)" }, attempt, role));
  const messages: Message[] = [
    userMessage(
      run,
      paragraphs(
        instructions,
        context.text,
        context.recap,
        await recalled(run),
        "now" in values && REPEATS,
        `Task: ${text}`,
      ),
    ),
  ];
  for (let turn = 1;; turn++) {
    const key = keys.planner(attempt, turn);
    const { reply, error, badInput } = await askModel(run, { key, role, stage: "plan", system, messages });
    if (!reply) return { failedAt: key, error, badInput };
    try {
      if (reply.cutOff) throw new InputError("The plan was cut off by the output limit. Make it shorter.");
      return { plan: parsePlan(reply.text, { name: "plan", tools, lenient: true, values: Object.keys(values) }) };
    } catch (problem) {
      if (!(problem instanceof InputError)) throw problem;
      const reason = problem.message;
      await run.steps.step(keys.planRejected(key), () => ({ type: "plan.rejected", reason }));
      if (turn === TRIES) {
        return { failedAt: key, invalid: true, error: `No valid plan came back in ${TRIES} tries. ${reason}` };
      }
      const feedback = `That plan is invalid: ${reason}\nAnswer with the whole corrected plan.`;
      messages.push({ role: "assistant", ...reply, calls: [] }, userMessage(run, feedback));
    }
  }
}
