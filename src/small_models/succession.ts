import type { Attempt, AttemptResult } from "../run/method.ts";

/** One method and then, if `next` offers one for its failure, another with the same model. */
export class Succession implements Attempt {
  #second: Attempt | undefined;

  constructor(
    private readonly first: Attempt,
    private readonly next: (failure: AttemptResult) => Promise<Attempt | undefined> | Attempt | undefined,
  ) {}

  get untrusted(): boolean {
    return this.first.untrusted || this.#second?.untrusted === true;
  }

  get acted(): boolean {
    return this.first.acted || this.#second?.acted === true;
  }

  async work(): Promise<AttemptResult> {
    if (this.#second) return await this.#second.work();
    const result = await this.first.work();
    if (result.error !== undefined) this.#second = await this.next(result);
    return this.#second ? await this.#second.work() : result;
  }
}
