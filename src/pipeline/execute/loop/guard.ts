import { count } from "../../../base/text.ts";
import type { Reply, ToolCall } from "../../../protocol/conversation.ts";
import type { ModelSize, ToolResult } from "../../../protocol/events.ts";
import { type CallKey, keys, type ModelKey, type StepKey } from "../../../protocol/keys.ts";
import type { Run } from "../../../run/run.ts";
import { limitsAt, type LoopLimits } from "./limits.ts";
import { Repetition } from "./repetition.ts";

export interface LoopStop {
  kind: "limit" | "stuck" | "gave-up";
  reason: string;
}

/** Keeps count of a loop, and says when it must stop. */
export class LoopGuard {
  /** Why the loop must stop, once it must. */
  stop?: LoopStop;
  readonly #repetition = new Repetition();
  #lastStep?: StepKey;
  #turns = 0;
  #modelCalls = 0;
  #toolCalls = 0;

  constructor(private readonly run: Run, private readonly model: ModelSize) {}

  modelCallsLeft(turn: ModelKey): number {
    this.#lastStep = turn;
    return this.#limits.modelCalls - this.#modelCalls;
  }

  countModelCalls(modelCalls: number): void {
    this.#modelCalls += modelCalls;
  }

  admitsCall(): boolean {
    if (this.#toolCalls >= this.#limits.toolCalls) this.#reach(this.#toolCalls, "tool call", "--max-tool-calls");
    this.#toolCalls++;
    return this.stop === undefined;
  }

  /** Returns a warning for the model, if it is repeating itself. */
  observe(key: CallKey, call: ToolCall, result: ToolResult): string | undefined {
    const { steps, service } = this.run;
    this.#lastStep = key;
    const began = steps.peek(keys.intent(key, 1)) !== undefined;
    if (began && service.tools.get(result.tool)?.endsWork) {
      this.stop ??= { kind: "gave-up", reason: result.error ?? "" };
    }
    const { warning, stop } = this.#repetition.observe(call, result, began);
    this.#getStuck(stop);
    return warning;
  }

  endTurn(turn: ModelKey, { cutOff }: Reply): void {
    const limits = this.#limits;
    if (cutOff) this.#getStuck(this.#repetition.observeCutOff());
    if (++this.#turns >= limits.steps) this.#reach(this.#turns, "step", "--max-steps");
    if (this.#modelCalls >= limits.modelCalls) this.#reach(this.#modelCalls, "model call", "--max-model-calls");
    // A journal that says the loop was stopped here is right, whatever the rules have become since.
    this.#getStuck(this.run.steps.peek(keys.escalation(turn))?.reason);
  }

  get #limits(): LoopLimits {
    return limitsAt(this.run, this.model, this.#lastStep);
  }

  #reach(number: number, unit: string, flag: string): void {
    this.stop ??= { kind: "limit", reason: `Stopped after ${count(number, unit)} (${flag}).` };
  }

  #getStuck(reason: string | undefined): void {
    if (reason !== undefined) this.stop ??= { kind: "stuck", reason };
  }
}
