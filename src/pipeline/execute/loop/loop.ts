/** The loop inside a prompt node: ask the model, run its calls, and repeat until it answers or must stop. */
import { LoadedSkills } from "../../../instructions/loaded_skills.ts";
import { keys } from "../../../protocol/keys.ts";
import type { Assignment, Attempt, AttemptResult, Method } from "../../../run/method.ts";
import type { Run } from "../../../run/run.ts";
import { close } from "./closing.ts";
import { Conversation } from "./conversation.ts";
import { LoopGuard } from "./guard.ts";
import { ToolCalls } from "./tool_calls.ts";

const CUT_OFF = "Your reply hit the output limit, and nothing in it was run. Do it again in smaller pieces.";
const NO_REPORT = "The model finished without a report.";

export function startLoop(run: Run, assignment: Assignment, method: Method): Attempt {
  return new Loop(run, assignment, method);
}

class Loop implements Attempt {
  readonly #conversation: Conversation;
  readonly #calls: ToolCalls;

  constructor(private readonly run: Run, private readonly assignment: Assignment, private readonly method: Method) {
    const skills = new LoadedSkills(assignment.model);
    this.#conversation = new Conversation(run, assignment, method, skills);
    this.#calls = new ToolCalls(run, assignment, method, skills);
  }

  get untrusted(): boolean {
    return this.#calls.untrusted;
  }

  get acted(): boolean {
    return this.#calls.acted;
  }

  async work(): Promise<AttemptResult> {
    const [conversation, calls] = [this.#conversation, this.#calls];
    const reviewer = this.method.newReviewer();
    let guard = new LoopGuard(this.run, this.assignment.model);
    let output = "";
    await conversation.begin();
    while (true) {
      const { key, reply: given, error, badInput, problem } = await conversation.ask(guard);
      // Some models say nothing once their work is done. The audit will judge that work.
      const reply = given ?? (problem === "empty" && calls.worked ? { text: NO_REPORT, calls: [] } : undefined);
      if (!reply) return { output, error, badInput, failedAt: key };
      output = reply.text || output;

      for (const [index, call] of reply.calls.entries()) {
        conversation.add(await calls.answer(keys.call(key, index + 1), call, guard));
      }
      if (reply.cutOff) conversation.tell(CUT_OFF);
      guard.endTurn(key, reply);

      const userSpoke = !guard.stop && await conversation.hearUser();
      if (reply.calls.length === 0 && !reply.cutOff && !userSpoke) {
        const { answer, fault, feedback } = await reviewer.review(key, output, calls.refused);
        if (!feedback) return fault ? { output: answer, error: fault, failedAt: key } : { output: answer };
        conversation.tell(feedback);
      }
      if (!guard.stop) continue;

      const { kind, reason } = guard.stop;
      if (kind === "gave-up") return { output, error: reason, failedAt: key, final: true };
      // A tiny model that is stuck only repeats itself once more, or copies out a tool's result.
      if (kind === "stuck" && this.assignment.model.size === "tiny") return { output, error: reason, failedAt: key };
      const { report, goOn } = await close(this.run, conversation, key, guard.stop);
      if (!goOn) return { output: report || output, error: reason, failedAt: key, final: goOn === false };
      guard = new LoopGuard(this.run, this.assignment.model);
      await conversation.hearUser();
    }
  }
}
