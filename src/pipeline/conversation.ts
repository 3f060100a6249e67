/** The loop inside a prompt node: ask the model, run its calls, and go on until it answers or a bound is reached. */
import type { Role } from "../config/settings.ts";
import { editArgs } from "../protocol/approval.ts";
import type { Message, ToolCall } from "../protocol/conversation.ts";
import type { PromptNode } from "../protocol/plan.ts";
import { count, excerpt, withoutLastNewline } from "../protocol/text.ts";
import { passGate, type ToolResult } from "../tools/gate.ts";
import { acts } from "../tools/registry.ts";
import { askModel, userMessage } from "./ask_model.ts";
import type { Execution } from "./execution.ts";
import { type Offer, offerFor, type Resolved } from "./offer.ts";
import { markUntrusted, PROMPTS } from "./prompts.ts";
import { storeText } from "./references.ts";
import { Repetition } from "./repetition.ts";
import { Steering } from "./steering.ts";

interface Brief {
  node: PromptNode;
  attempt: number;
  role: Role;
  tools: string[];
  text: string;
}

interface Ending {
  /** The last step taken. */
  key: string;
  /** The answer or, with an error, the partial result. */
  output: string;
  error?: string;
  badInput?: boolean;
}

const CUT_OFF = "Your reply hit the output limit, and nothing in it was run. Do it again in smaller pieces.";

export class Conversation {
  /** A stranger's text has come into it. */
  untrusted = false;
  acted = false;
  readonly #messages: Message[];
  readonly #offer: Offer;
  readonly #steering: Steering;
  #turn = 0;
  #spentMs = 0;

  constructor(private readonly execution: Execution, private readonly brief: Brief) {
    const { run } = execution;
    this.#offer = offerFor(run.core.tools, brief.tools, brief.node);
    this.#steering = new Steering(run.steps, brief.node.id);
    this.#messages = [userMessage(run, brief.text)];
  }

  /** Each call has the whole of the node's limits, so that a resumed run can go on where this one stopped. */
  async proceed(): Promise<Ending> {
    const { run } = this.execution;
    const { node, role } = this.brief;
    const { limits } = run.view;
    const repetition = new Repetition();
    let [output, calls] = ["", 0];
    this.#spentMs = 0;

    await this.#hearUser();
    for (let steps = 1;; steps++) {
      const key = this.#turnKey(++this.#turn);
      const asked = {
        key,
        role,
        node: node.id,
        messages: this.#messages,
        tools: this.#offer.specs,
        spentMs: this.#spentMs,
      };
      const { reply, error, badInput, ms } = await askModel(run, { ...asked, stage: "execute", system: PROMPTS.work });
      this.#spentMs += ms;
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
        const text = result ? this.#report(result, seen?.warning) : "Not run.";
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
      if (steps >= limits.modelCalls) stop ??= `Stopped after ${count(steps, "model call")} (--max-model-calls).`;

      const steered = !stop && await this.#hearUser();
      if (reply.calls.length === 0 && !reply.cutOff && !steered) return { key, output };
      if (stop) return { key, output, error: stop };
    }
  }

  async #call(key: string, written: ToolCall): Promise<ToolResult> {
    const { run } = this.execution;
    const call = this.#offer.resolve(written);
    const result = await run.steps.step(key, () => this.#perform(key, call), run.fingerprint([call.name, call.args]));
    this.#spentMs += result.ms;
    this.untrusted ||= result.untrusted === true;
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
    if (result.file || result.output.length <= run.view.limits.toolOutputChars) return result;
    return { ...result, file: storeText(run, `${key}.txt`, run.core.redactor.text(result.output)) };
  }

  /** A result as the model reads it. Long output is cut, with a file to read the rest from. */
  #report(original: ToolResult, warning?: string): string {
    const { run } = this.execution;
    const { outcome, output, stderr, error, notes = [], file, untrusted } = run.core.redactor.value(original);
    if (outcome === "skipped") return "The user skipped this call. Do not try it another way.";
    const max = run.view.limits.toolOutputChars;
    const said = [
      excerpt(output, max, file),
      stderr && `stderr: ${excerpt(stderr, max / 2)}`,
      error && `Error: ${error}`,
    ]
      .filter(Boolean).join("\n");
    const text = said && untrusted ? markUntrusted(said) : said || "Done. There was no output.";
    return [text, ...notes, warning].filter(Boolean).join("\n");
  }

  /** Returns whether the user has said anything. */
  async #hearUser(): Promise<boolean> {
    const text = await this.#steering.before(this.#turnKey(this.#turn + 1));
    if (text) this.#messages.push(userMessage(this.execution.run, text));
    return text !== undefined;
  }

  #turnKey(turn: number): string {
    return `node/${this.brief.node.id}/attempt/${this.brief.attempt}/turn/${turn}`;
  }
}
