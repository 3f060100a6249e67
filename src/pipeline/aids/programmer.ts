/**
 * A tiny model cannot drive a loop of tools, but it can write a few lines of Python. So it writes them several times,
 * each version is tried on a copy of the workspace, and only the one that wins the vote touches the real files.
 */
import type { Aids } from "../../protocol/aids.ts";
import type { Message } from "../../protocol/conversation.ts";
import { count, oneLine, paragraphs, withoutLastNewline } from "../../protocol/text.ts";
import { passGate } from "../../tools/gate.ts";
import { type ModelResult, userMessage } from "../ask_model.ts";
import { type Attempt, type Brief, type Ending, turnKey } from "../conversation/attempt.ts";
import type { Execution } from "../execution.ts";
import { Steering } from "../conversation/steering.ts";
import { errorOf } from "../tool_node.ts";
import { recordVote, sampler } from "./ask_and_vote.ts";
import { codeBlocksIn } from "./code_blocks.ts";
import { fixRecipe, programRecipe, type Recipe } from "./recipes.ts";
import { type Trial, tryProgram } from "./trial.ts";
import { type Ballot, type Count, vote } from "./vote.ts";

/** A fault that comes this often lies in the task, such as a file that is not there. */
const SAME_FAULT = 4;

type Candidate = { code: string; trial: Trial } | { fault: string; failed?: ModelResult };

export class Programmer implements Attempt {
  untrusted = false;
  acted = false;
  readonly #recipe: Recipe;
  readonly #steering: Steering;
  readonly #messages: Message[];
  #turn = 0;

  constructor(private readonly execution: Execution, private readonly brief: Brief, private readonly aids: Aids) {
    this.#recipe = aids.fix ? fixRecipe(aids.fix) : programRecipe(brief.node);
    this.#steering = new Steering(execution.run.steps, brief.node.id);
    this.#messages = [userMessage(execution.run, paragraphs(brief.text, this.#recipe.request))];
  }

  async proceed(): Promise<Ending> {
    const { run } = this.execution;
    const { node: { id: node, profile }, role } = this.brief;
    const { system, examples, maxTokens } = this.#recipe;
    const key = turnKey(this.brief, ++this.#turn);
    const added = await this.#steering.before(key);
    if (added) this.#messages.push(userMessage(run, added));

    const messages = this.#messages;
    const ask = sampler(run, { key, role, profile, node, stage: "execute", system, examples, messages, maxTokens });
    const { lead = 1, maxSamples = 1, maxCalls = 1 } = this.aids.vote ?? {};
    const faults: string[] = [];
    const counted = await vote(
      { lead, maxSamples, maxCalls: Math.min(maxCalls, run.view.limits.modelCalls) },
      async (turn) => {
        const ballot = await this.#ballot(`${key}/trial/${turn}`, await ask(turn));
        if ("fault" in ballot.candidate) faults.push(ballot.candidate.fault);
        return { last: !this.aids.fix && commonest(faults).length >= SAME_FAULT, ...ballot };
      },
    );
    await recordVote(run, key, node, counted);
    const { leader, votes } = counted;
    const isAgreed = leader && "code" in leader && votes >= Math.min(lead, 2) &&
      counted.lead >= (foundNothing(leader.trial) ? votes : 1);
    return isAgreed ? this.#use(`${key}/call/1`, leader.code) : { key, output: "", ...whyNot(counted, faults) };
  }

  async #ballot(key: string, result: ModelResult): Promise<Ballot<Candidate>> {
    if (!result.reply) return { candidate: { fault: result.error ?? "", failed: result }, last: true };
    const code = codeBlocksIn(result.reply.text).find(({ language }) => language !== "typescript")?.code;
    if (!code?.trim()) return { candidate: { fault: "It wrote no whole program." } };
    const trial = await tryProgram(this.execution, key, this.brief.node.id, this.#recipe.trialOf(code));
    const judged = trial.error === undefined ? this.#recipe.judge(trial) : { fault: trial.error };
    return "fault" in judged ? { candidate: judged } : { candidate: { code, trial }, ...judged };
  }

  async #use(key: string, code: string): Promise<Ending> {
    const { run, gate } = this.execution;
    const { node, tools: allowed } = this.brief;
    const call = { key, node: node.id, ...this.#recipe.callOf(code), allowed, highRisk: node.risk === "high" };
    const result = await run.steps.step(
      key,
      () => passGate(gate, { ...call, generated: true, timeoutMs: run.nodeTimeoutMs() }),
      run.fingerprint(code),
    );
    this.untrusted ||= result.untrusted === true;
    this.acted = true;
    const printed = withoutLastNewline(result.output);
    if (result.outcome === "skipped") {
      return { key, output: "", error: "Nothing was changed: the user skipped the call." };
    }
    if (result.outcome !== "done") return { key, output: printed, error: errorOf(this.execution, result) };
    return { key, output: printed.trim() ? printed : "Done." };
  }
}

/** Programs that miss the data in different ways all come to this, so it counts only if none found more. */
function foundNothing({ files, output }: Trial): boolean {
  return files.length === 0 && /^(0(\.0)?|None|\[\]|\{\})$/.test(output.trim());
}

function commonest(faults: string[]): string[] {
  return [...Map.groupBy(faults, (fault) => fault).values()].sort((a, b) => b.length - a.length)[0] ?? [];
}

function whyNot({ candidates, votes }: Count<Candidate>, faults: string[]): Pick<Ending, "error" | "badInput"> {
  const last = candidates.at(-1);
  if (last && "failed" in last) return { error: last.failed?.error, badInput: last.failed?.badInput };
  const [fault] = commonest(faults);
  const outcome = votes > 0 ? "too few agreed on a result" : "none worked";
  return {
    error: `Nothing was changed. Of ${count(candidates.length, "program")} that the model wrote, ${outcome}.` +
      (fault ? ` The commonest fault: ${oneLine(fault, 300)}` : ""),
  };
}
