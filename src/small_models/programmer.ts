/**
 * A small model cannot drive a loop of tools, but it can write a few lines of Python. So it writes them several times.
 * Each version is tried on a copy of the workspace, and one that fails goes back with its error. Only the version that
 * makes a failing command work, or else wins the vote, touches the real files.
 */
import { count, oneLine, withoutLastNewline } from "../base/text.ts";
import type { Inspection } from "../protocol/aids.ts";
import type { Message } from "../protocol/conversation.ts";
import type { ModelResult } from "../protocol/events.ts";
import { type CallKey, keys, type StepKey } from "../protocol/keys.ts";
import { userMessage } from "../run/ask_model.ts";
import { callTool, describeError } from "../run/gate/gate.ts";
import type { Assignment, Attempt, AttemptResult } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { Steering } from "../run/steering.ts";
import { runCode } from "../tools/code/run_code.ts";
import { recordVote, sampler } from "./ask_and_vote.ts";
import { foundNothing, judgeTrial } from "./ballots.ts";
import { refusalForColumns } from "./columns.ts";
import { programOf, type Solution, solutionIn } from "./programs.ts";
import PROMPT from "./prompts/program.txt" with { type: "text" };
import EXAMPLES from "./prompts/program_examples.txt" with { type: "text" };
import { type Trial, tryProgram } from "./trial.ts";
import { type Ballot, type Tally, vote, type VoteRule } from "./vote.ts";

/** A fault that comes this often lies in the task, such as a file that is not there. */
const SAME_FAULT = 4;
/** After this many corrections in a row, a model does better to start afresh. */
const CORRECTIONS = 2;
/** A longer reply from such a model is a loop of words, unless it rewrites a source file. */
const PROGRAM_TOKENS = 400;
const SOURCE_TOKENS = 1500;
const REFUSAL = /^Cannot: (.*)/;

/** The error of an attempt whose model says that the task needs no program. */
export const NEEDS_WORDS = "The task needs no program.";

type Candidate =
  | { kind: "solution"; solution: Solution; trial: Trial; proven?: boolean }
  | { kind: "words" }
  | { kind: "refusal"; reason: string }
  | { kind: "fault"; fault: string; failed?: ModelResult };

export class Programmer implements Attempt {
  untrusted = false;
  acted = false;
  readonly #steering: Steering;
  readonly #messages: Message[];
  #turn = 0;

  constructor(
    private readonly run: Run,
    private readonly assignment: Assignment,
    private readonly inspection: Inspection,
    private readonly rule: VoteRule = { lead: 1, maxSamples: 1, maxCalls: 1 },
  ) {
    this.#steering = new Steering(run.steps, assignment.node.id);
    this.#messages = [userMessage(run, inspection.text)];
  }

  async work(): Promise<AttemptResult> {
    const { run, assignment, inspection } = this;
    const key = keys.turn(assignment.node.id, assignment.attempt, ++this.#turn);
    const added = await this.#steering.before(key);
    if (added) this.#messages.push(userMessage(run, added));

    const counted = await this.#vote(key);
    await recordVote(run, key, assignment.node.id, counted);
    const failure = (error: string): AttemptResult => ({ failedAt: key, output: "", error });
    const last = counted.candidates.at(-1);
    if (last?.kind === "solution" && last.proven) return await this.#use(keys.call(key, 1), last.solution);

    const { leader, votes, lead, candidates } = counted;
    const needed = leader?.kind === "solution" && foundNothing(leader.trial) ? votes : 1;
    const winner = votes >= Math.min(this.rule.lead, 2) && lead >= needed ? leader : undefined;
    if (winner?.kind === "words") return failure(NEEDS_WORDS);
    if (winner?.kind === "refusal") return failure(`Nothing was changed. ${winner.reason}`);
    if (winner?.kind !== "solution") return { failedAt: key, output: "", ...whyNot(counted) };

    const { solution } = winner;
    const program = { key, code: solution.code, faults: faultsOf(candidates) };
    const refusal = !solution.rewrites && await refusalForColumns(run, assignment, inspection, program);
    return refusal ? failure(`Nothing was changed. ${refusal}`) : await this.#use(keys.call(key, 1), solution);
  }

  #vote(key: StepKey<"model.finished">): Promise<Tally<Candidate>> {
    const { run, rule, inspection, assignment: { node: { id: node, profile }, role } } = this;
    const ask = sampler(run, {
      ...{ key, role, profile, node, stage: "execute" },
      // These two never change, so a server reads them once for all tasks.
      system: PROMPT,
      examples: asTurns(EXAMPLES),
      messages: this.#messages,
      maxTokens: Object.keys(inspection.sources).length > 0 ? SOURCE_TOKENS : PROGRAM_TOKENS,
    });
    const cast: Candidate[] = [];
    let corrections: Message[] = [];
    return vote(
      { ...rule, maxCalls: Math.min(rule.maxCalls, run.view.limits.modelCalls ?? Infinity) },
      async (turn) => {
        const result = await ask(turn, corrections);
        const ballot = await this.#ballot(keys.trial(key, turn), result);
        const { candidate } = ballot;
        cast.push(candidate);
        corrections = candidate.kind === "fault" && corrections.length < 2 * CORRECTIONS
          ? [
            ...corrections,
            { role: "assistant", text: result.reply?.text || "(nothing)", calls: [] },
            userMessage(run, `${candidate.fault}\nThe files are as they were. Write it again, corrected.`),
          ]
          : [];
        const isStuck = inspection.failing.length === 0 && commonest(faultsOf(cast)).length >= SAME_FAULT;
        return { ...ballot, last: ballot.last || isStuck };
      },
    );
  }

  async #ballot(key: StepKey<"trial.finished">, result: ModelResult): Promise<Ballot<Candidate>> {
    const { run, inspection, assignment: { node } } = this;
    const { reply } = result;
    if (!reply) return { candidate: { kind: "fault", fault: result.error ?? "", failed: result }, last: true };
    const solution = solutionIn(reply.text, inspection);
    if (!solution) {
      // Prose about a table is a sum done in the head, and prose about a failing command fixes nothing.
      const mayTalk = inspection.columns.length + inspection.failing.length === 0 && !reply.text.includes("```");
      return mayTalk || /^\W*WORDS\W*$/.test(reply.text)
        ? { candidate: { kind: "words" }, choice: "\0words" }
        : { candidate: { kind: "fault", fault: "It wrote no whole program in a ```python block." } };
    }
    const trial = await tryProgram(run, key, node.id, solution.program, inspection.failing.map(programOf));
    const reason = REFUSAL.exec(trial.error ?? "")?.[1];
    if (reason !== undefined) return { candidate: { kind: "refusal", reason }, choice: "\0refusal" };
    const judged = judgeTrial(node, inspection, solution, trial);
    if ("fault" in judged) return { candidate: { kind: "fault", ...judged } };
    const { choice, proven } = judged;
    return { candidate: { kind: "solution", solution, trial, proven }, choice, last: proven };
  }

  async #use(key: CallKey, { code, program }: Solution): Promise<AttemptResult> {
    const { run } = this;
    const { node, tools: allowed } = this.assignment;
    const limits = { allowed, highRisk: node.risk === "high", generated: true, timeoutMs: run.nodeTimeoutMs() };
    const result = await callTool(
      run,
      { key, node: node.id, tool: runCode.name, args: { ...program }, ...limits },
      run.fingerprint(code),
    );
    this.untrusted ||= result.untrusted === true;
    this.acted = true;
    const printed = withoutLastNewline(result.output);
    if (result.outcome === "skipped") {
      return { failedAt: key, output: "", error: "Nothing was changed: the user skipped the call." };
    }
    if (result.outcome !== "done") return { failedAt: key, output: printed, error: describeError(run, result) };
    return { output: printed.trim() ? printed : "Done." };
  }
}

/** Such a model follows earlier turns far better than a description. */
function asTurns(examples: string): Message[] {
  return examples.trim().split("\n---\n").map((text, index) =>
    index % 2 === 0 ? { role: "user", text } : { role: "assistant", text, calls: [] }
  );
}

function faultsOf(candidates: Candidate[]): string[] {
  return candidates.flatMap((it) => it.kind === "fault" ? it.fault : it.kind === "refusal" ? it.reason : []);
}

function commonest(faults: string[]): string[] {
  return [...Map.groupBy(faults, (fault) => fault).values()].sort((a, b) => b.length - a.length)[0] ?? [];
}

function whyNot({ candidates, votes }: Tally<Candidate>): Pick<AttemptResult, "error" | "badInput"> {
  const last = candidates.at(-1);
  if (last?.kind === "fault" && last.failed) return { error: last.failed.error, badInput: last.failed.badInput };
  const [fault] = commonest(faultsOf(candidates));
  const outcome = votes > 0 ? "too few agreed on a result" : "none worked";
  return {
    error: `Nothing was changed. Of ${count(candidates.length, "program")} that the model wrote, ${outcome}.` +
      (fault ? ` The commonest fault: ${oneLine(fault, 300)}` : ""),
  };
}
