import { oneLine } from "../../../base/text.ts";
import type { ToolCall } from "../../../protocol/conversation.ts";
import type { ToolResult } from "../../../protocol/events.ts";

const SAME_RESULT = 3;
/** A call that takes this long may be waiting for something, such as a server, so it gets more tries. */
const WAITING = { ms: 1000, sameResult: 10 };
const SAME_REFUSAL = 4;

/** Notices a loop that is going nowhere. Any new call or new result is progress, and starts the count again. */
export class Repetition {
  readonly #seen = new Set<string>();
  readonly #sinceProgress = new Map<string, number>();
  #refusal = { error: "", times: 0 };

  /** `began` is false for a call that was refused before it could run, such as one with wrong arguments. */
  observe({ name, args }: ToolCall, result: ToolResult, began: boolean): { warning?: string; stop?: string } {
    const { output, stderr, error, ms } = result;
    const exchange = JSON.stringify([name, args, output, stderr, error]);
    if (!this.#seen.has(exchange)) this.#sinceProgress.clear();
    this.#seen.add(exchange);
    const times = this.#count(exchange);
    const most = ms >= WAITING.ms ? WAITING.sameResult : SAME_RESULT;
    if (times >= most) return { stop: `Stopped because the model kept repeating the same ${name} call.` };

    if (began || error === undefined) this.#refusal.times = 0;
    else this.#refusal = { error, times: error === this.#refusal.error ? this.#refusal.times + 1 : 1 };
    if (this.#refusal.times >= SAME_REFUSAL) {
      return { stop: `Stopped because the same error kept repeating: ${oneLine(this.#refusal.error, 200)}` };
    }
    return times === most - 1
      ? { warning: "You made this call before, with the same result. Do something else, or answer." }
      : {};
  }

  observeCutOff(): string | undefined {
    return this.#count("cut off") > 1 ? "Stopped because the replies kept hitting the output limit." : undefined;
  }

  #count(what: string): number {
    const times = (this.#sinceProgress.get(what) ?? 0) + 1;
    this.#sinceProgress.set(what, times);
    return times;
  }
}
