/**
 * A small model cannot drive a loop of tools, but it can write a query, a few lines of Python or a short file anew.
 * So it does that several times.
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
import { formsFor, type Solution, type SolutionForm } from "./forms.ts";
import { programOf } from "./programs.ts";
import type { TaskKind } from "./task_kind.ts";
import { type Trial, tryProgram } from "./trial.ts";
import { type Ballot, type Tally, vote, type VoteRule } from "./vote.ts";

/** A fault that comes this often lies in the task, such as a file that is not there. */
const SAME_FAULT = 4;
/** After this many corrections in a row, or one that mended nothing, a model does better to start afresh. */
const CORRECTIONS = 2;
/** After this many faults with no working solution, the next form is tried. */
const FAULTS_IN_FORM = 3;
/** Shown a program that is built on a library, a model writes it again with that library. */
const NO_MODULE = /^ModuleNotFoundError/;
const REFUSAL = /^Cannot: (.*)/;

type Candidate =
  | { kind: "solution"; solution: Solution; trial: Trial; proven?: boolean }
  | { kind: "refusal"; reason: string }
  | { kind: "fault"; fault: string; failed?: ModelResult };

export class Programmer implements Attempt {
  untrusted = false;
  acted = false;
  readonly #steering: Steering;
  readonly #added: Message[] = [];
  #turn = 0;

  constructor(
    private readonly run: Run,
    private readonly assignment: Assignment,
    private readonly kind: TaskKind,
    private readonly inspection: Inspection,
    private readonly rule: VoteRule = { lead: 1, maxSamples: 1, maxCalls: 1 },
  ) {
    this.#steering = new Steering(run.steps, assignment.node.id);
  }

  async work(): Promise<AttemptResult> {
    const { run, assignment, inspection } = this;
    const key = keys.turn(assignment.node.id, assignment.attempt, ++this.#turn);
    const added = await this.#steering.before(key);
    if (added) this.#added.push(userMessage(run, added));

    const counted = await this.#vote(key);
    await recordVote(run, key, assignment.node.id, counted);
    const failure = (error: string): AttemptResult => ({ failedAt: key, output: "", error });
    const last = counted.candidates.at(-1);
    if (last?.kind === "solution" && last.proven) return await this.#use(keys.call(key, 1), last.solution);

    const { leader, votes, lead, candidates } = counted;
    const needed = leader?.kind === "solution" && foundNothing(leader.trial) ? votes : 1;
    const winner = votes >= Math.min(this.rule.lead, 2) && lead >= needed ? leader : undefined;
    if (winner?.kind === "refusal") return failure(`Nothing was changed. ${winner.reason}`);
    if (winner?.kind !== "solution") return { failedAt: key, output: "", ...whyNot(counted) };

    const { solution, trial } = winner;
    const program = { key, solution, trial, faults: faultsOf(candidates) };
    const refusal = solution.form !== "rewrite" && await refusalForColumns(run, assignment, inspection, program);
    return refusal ? failure(`Nothing was changed. ${refusal}`) : await this.#use(keys.call(key, 1), solution);
  }

  #vote(key: StepKey<"model.finished">): Promise<Tally<Candidate>> {
    const { run, rule, inspection, assignment: { node: { id: node, profile }, role } } = this;
    const ask = sampler(run, { key, role, profile, node, stage: "execute", system: "", messages: [] });
    const forms = formsFor(inspection);
    const cast: Candidate[] = [];
    let corrections: Message[] = [];
    return vote(
      { ...rule, maxCalls: Math.min(rule.maxCalls, run.view.limits.modelCalls ?? Infinity) },
      async (turn) => {
        if (forms[1] && cast.length === FAULTS_IN_FORM && cast.every(({ kind }) => kind === "fault")) {
          forms.shift();
          corrections = [];
        }
        const form = forms[0] as SolutionForm;
        const messages = [userMessage(run, form.opening), ...this.#added, ...corrections];
        const result = await ask(turn, { ...form.prompt, messages, maxTokens: form.maxTokens });
        const ballot = await this.#ballot(keys.trial(key, turn), form, result);
        const { candidate } = ballot;
        const isWorthCorrecting = candidate.kind === "fault" && corrections.length < 2 * CORRECTIONS &&
          !faultsOf(cast.slice(-1)).includes(candidate.fault) && !NO_MODULE.test(candidate.fault);
        cast.push(candidate);
        corrections = isWorthCorrecting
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

  async #ballot(key: StepKey<"trial.finished">, form: SolutionForm, result: ModelResult): Promise<Ballot<Candidate>> {
    const { run, inspection, assignment: { node } } = this;
    const { reply } = result;
    if (!reply) return { candidate: { kind: "fault", fault: result.error ?? "", failed: result }, last: true };
    const solution = form.read(reply.text);
    if (typeof solution === "string") return { candidate: { kind: "fault", fault: solution } };
    const trial = await tryProgram(run, key, node.id, solution.program, inspection.failing.map(programOf));
    const reason = REFUSAL.exec(trial.error ?? "")?.[1];
    if (reason !== undefined) return { candidate: { kind: "refusal", reason }, choice: "\0refusal" };
    const judged = judgeTrial(node, this.kind, inspection, solution, trial);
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
