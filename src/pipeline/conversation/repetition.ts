import type { ToolCall } from "../../protocol/conversation.ts";
import { oneLine } from "../../protocol/text.ts";
import type { ToolResult } from "../../tools/gate.ts";

const SAME_CALL = 3;
const SAME_ERROR = 4;
/** A call whose output differs each time, such as reading a clock, is given longer. */
const SAME_CALL_ANY_RESULT = 6;

/** Notices a loop that is going nowhere. */
export class Repetition {
  readonly #counts = new Map<string, number>();
  readonly #succeeded = new Set<string>();

  observe({ name, args }: ToolCall, result: ToolResult): { warning?: string; stop?: string } {
    const call = JSON.stringify([name, args]);
    const said = JSON.stringify([result.output, result.stderr, result.error]);
    // A new edit is progress, and running the same test after it is no repetition.
    if (result.outcome === "done" && !this.#succeeded.has(call) && /^(write|edit)_file$/.test(name)) {
      this.#counts.clear();
    }
    if (result.outcome === "done") this.#succeeded.add(call);

    const same = this.#count(call + said);
    if (same >= SAME_CALL || this.#count(call) >= SAME_CALL_ANY_RESULT) {
      return { stop: `Stopped because the model kept repeating the same ${name} call.` };
    }
    if (result.error !== undefined && this.#count(said) >= SAME_ERROR) {
      return { stop: `Stopped because the same error kept repeating: ${oneLine(result.error, 200)}` };
    }
    return same > 1
      ? { warning: "You made this call before, with the same result. Do something else, or answer." }
      : {};
  }

  observeCutOff(): string | undefined {
    return this.#count("cut off") > 1 ? "Stopped because the replies kept hitting the output limit." : undefined;
  }

  #count(what: string): number {
    const times = (this.#counts.get(what) ?? 0) + 1;
    this.#counts.set(what, times);
    return times;
  }
}
