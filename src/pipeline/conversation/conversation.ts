/** The loop inside a prompt node: ask the model, run its calls, and go on until it answers or a bound is reached. */
import type { Aids } from "../../protocol/aids.ts";
import { editArgs } from "../../protocol/approval.ts";
import type { Message, ToolCall } from "../../protocol/conversation.ts";
import { count, paragraphs, withoutLastNewline } from "../../protocol/text.ts";
import { passGate, type ToolResult } from "../../tools/gate.ts";
import { acts } from "../../tools/registry.ts";
import { AnswerChecks } from "../aids/answer_checks.ts";
import { askAndVote } from "../aids/ask_and_vote.ts";
import { userMessage } from "../ask_model.ts";
import type { Execution } from "../execution.ts";
import { PROMPTS } from "../prompts.ts";
import { storeText } from "../references.ts";
import { type Attempt, type Brief, type Ending, turnKey } from "./attempt.ts";
import { type Offer, offerFor, type Resolved } from "./offer.ts";
import { Repetition } from "./repetition.ts";
import { Steering } from "./steering.ts";
import { isCut, reportOf } from "./tool_report.ts";

const CUT_OFF = "Your reply hit the output limit, and nothing in it was run. Do it again in smaller pieces.";

export class Conversation implements Attempt {
  untrusted = false;
  acted = false;
  readonly #messages: Message[];
  readonly #offer: Offer;
  readonly #steering: Steering;
  #refused = false;
  #turn = 0;
  #spentMs = 0;

  constructor(private readonly execution: Execution, private readonly brief: Brief, private readonly aids: Aids) {
    const { run } = execution;
    this.#offer = offerFor(run.core.tools, aids.way === "answer" ? [] : brief.tools, brief.node, aids.way !== "bare");
    this.#steering = new Steering(run.steps, brief.node.id);
    const text = aids.way === "answer" && aids.samples > 1 ? brief.question ?? brief.text : brief.text;
    this.#messages = [
      userMessage(run, paragraphs(text, aids.strictJson && "Give the answer as one JSON object.")),
    ];
  }

  async proceed(): Promise<Ending> {
    const { run } = this.execution;
    const { node, role } = this.brief;
    const { limits } = run.view;
    const repetition = new Repetition();
    const checks = new AnswerChecks(this.execution, this.brief, this.aids);
    let [output, calls, modelCalls] = ["", 0, 0];
    this.#spentMs = 0;

    await this.#hearUser();
    for (let steps = 1;; steps++) {
      const key = turnKey(this.brief, ++this.#turn);
      const { reply, error, badInput, ms, asked } = await askAndVote(run, this.aids, limits.modelCalls - modelCalls, {
        key,
        role,
        stage: "execute",
        node: node.id,
        profile: node.profile,
        system: this.aids.way === "loop" ? PROMPTS.work : PROMPTS.bare,
        messages: this.#messages,
        tools: this.#offer.specs,
        spentMs: this.#spentMs,
      });
      this.#spentMs += ms;
      modelCalls += asked;
      if (!reply) return { key, output, error, badInput };
      this.#messages.push({ role: "assistant", ...reply });
      output = reply.text || output;

      let stop: string | undefined;
      for (const [index, call] of reply.calls.entries()) {
        if (++calls > limits.toolCalls) {
          stop ??= `Stopped after ${count(limits.toolCalls, "tool call")} (--max-tool-calls).`;
        }
        const result = stop ? undefined : await this.#call(`${key}/call/${index + 1}`, call);
        const seen = result && repetition.observe(call, result);
        stop ??= seen?.stop;
        if (result?.outcome === "done" && !reply.text) output = withoutLastNewline(result.output);
        const text = result ? reportOf(run, this.aids, result, seen?.warning) : "Not run.";
        this.#messages.push({
          role: "tool",
          callId: call.id,
          name: call.name,
          text,
          failed: result?.outcome !== "done",
        });
      }
      if (reply.cutOff) {
        this.#messages.push(userMessage(run, CUT_OFF));
        stop ??= repetition.observeCutOff();
      }
      if (steps >= limits.steps) stop ??= `Stopped after ${count(steps, "step")} (--max-steps).`;
      if (modelCalls >= limits.modelCalls) {
        stop ??= `Stopped after ${count(modelCalls, "model call")} (--max-model-calls).`;
      }

      const steered = !stop && await this.#hearUser();
      if (reply.calls.length === 0 && !reply.cutOff && !steered) {
        const { answer, fault, again } = await checks.judge(key, output, this.#refused);
        if (!again) return { key, output: answer, error: fault };
        this.#messages.push(userMessage(run, again));
      }
      if (stop) return { key, output, error: stop };
    }
  }

  async #call(key: string, written: ToolCall): Promise<ToolResult> {
    const { run } = this.execution;
    const call = this.#offer.resolve(written);
    const result = await run.steps.step(key, () => this.#perform(key, call), run.fingerprint([call.name, call.args]));
    this.#spentMs += result.ms;
    this.untrusted ||= result.untrusted === true;
    this.#refused ||= result.outcome === "skipped";
    this.acted ||= acts(run.core.tools.get(call.name));
    return result;
  }

  async #perform(key: string, { name: tool, args, invalid, answer }: Resolved): Promise<ToolResult> {
    const { run, gate } = this.execution;
    const { node, tools: allowed } = this.brief;
    const unrun = { type: "tool.finished", node: node.id, tool, ms: 0, output: answer ?? "" } as const;
    if (invalid) return { ...unrun, outcome: "failed", error: invalid };
    if (answer !== undefined) return { ...unrun, outcome: "done" };

    const timeoutMs = Math.max(1, run.nodeTimeoutMs() - this.#spentMs);
    const result = await passGate(gate, {
      key,
      node: node.id,
      tool,
      // A model cannot give a command more time than its node has left.
      args: Number(args.timeout) * 1000 > timeoutMs ? editArgs(args, { timeout: null }) : args,
      allowed,
      highRisk: node.risk === "high" && acts(run.core.tools.get(tool)),
      generated: true,
      timeoutMs,
    });
    if (result.file || !this.aids.keepOutput || !isCut(run, this.aids, result.output)) return result;
    return { ...result, file: storeText(run, `${key}.txt`, run.core.redactor.text(result.output)) };
  }

  /** Returns whether the user has said anything. */
  async #hearUser(): Promise<boolean> {
    const text = await this.#steering.before(turnKey(this.brief, this.#turn + 1));
    if (text) this.#messages.push(userMessage(this.execution.run, text));
    return text !== undefined;
  }
}
