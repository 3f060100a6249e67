import type { EventOf } from "../protocol/events.ts";
import type { Steps } from "../store/steps.ts";

const RETRIES_PER_RUN = 10;

type Retry = Pick<EventOf<"retry.decided">, "node" | "kind" | "reason">;

/** One allowance for healing, moving up and repairs. Resuming a failed run renews it. */
export class Retries {
  #used: number;

  constructor(private readonly steps: Steps) {
    const renewed = steps.entries.findLastIndex((entry) => entry.type === "run.resumed" && entry.from === "failed");
    this.#used =
      steps.entries.slice(renewed + 1).filter((entry) => entry.type === "retry.decided" && entry.granted).length;
  }

  get left(): boolean {
    return this.#used < RETRIES_PER_RUN;
  }

  /** The decision is a step, because parallel nodes race for the allowance. */
  async take(key: string, retry: Retry, possible: () => Promise<boolean> | boolean = () => true): Promise<boolean> {
    const decision = await this.steps.step(key, async () => {
      const granted = this.left && await possible() && this.left;
      if (granted) this.#used++;
      return { type: "retry.decided", ...retry, granted };
    });
    return decision.granted;
  }
}
