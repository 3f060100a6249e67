import type { EventOf, RunStatus } from "../protocol/events.ts";
import type { StepKey } from "../protocol/keys.ts";
import type { Steps } from "./steps.ts";

const RETRIES_PER_RUN = 10;

type Retry = Pick<EventOf<"retry.decided">, "node" | "kind" | "reason">;

/** How a run, or a part of it, came to fail. */
export interface Failure {
  error: string;
  /** The user's input or settings are at fault. */
  badInput?: boolean;
}

export interface StepFailure extends Failure {
  failedAt: StepKey;
}

/**
 * A failure is stored like any other result, so a resumed run comes to the same failure again. This tells the two apart:
 * if the user resumed the run after the step that `work` failed at, `work` is tried again, and must then use new keys.
 */
export async function retryOnResume<Result extends object>(
  steps: Steps,
  work: (time: number) => Promise<Result & { failedAt?: StepKey }>,
  stoppedAs: RunStatus = "failed",
): Promise<Result> {
  for (let time = 1;; time++) {
    const { failedAt, ...result } = await work(time);
    if (failedAt === undefined || !steps.resumedAfter(failedAt, stoppedAs)) return result as Result;
  }
}

/** One allowance for healing, escalating and repairing. Resuming a failed run renews it. */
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
  async take(
    key: StepKey<"retry.decided">,
    retry: Retry,
    possible: () => Promise<boolean> | boolean = () => true,
  ): Promise<boolean> {
    const decision = await this.steps.step(key, async () => {
      const granted = this.left && await possible() && this.left;
      if (granted) this.#used++;
      return { type: "retry.decided", ...retry, granted };
    });
    return decision.granted;
  }
}
