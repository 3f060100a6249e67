import type { RunView } from "../../src/protocol/run_view.ts";
import type { Watch } from "../../src/service/runs.ts";
import { Tail } from "../run/tail.ts";

/** The runs that the dashboard's own process drives. Only they have output to stream, since that is never stored. */
export class OwnedRuns {
  readonly #tails = new Map<string, Tail>();
  readonly #working = new Set<Promise<unknown>>();
  readonly #leaving = new AbortController();

  constructor(private readonly onError: (error: unknown) => void) {}

  get count(): number {
    return this.#working.size;
  }

  tailOf(run: string): Tail | undefined {
    return this.#tails.get(run);
  }

  /** Gives the run's id as soon as it goes, or nothing if there was nothing to do. It throws what keeps it from going. */
  drive(work: (watch: Watch) => Promise<RunView | undefined>): Promise<string | undefined> {
    const started = Promise.withResolvers<string | undefined>();
    const tail = new Tail();
    let id: string | undefined;
    const working = work({
      attended: true,
      signal: this.#leaving.signal,
      onStart: (view) => {
        this.#tails.set(id = view.id, tail);
        started.resolve(id);
      },
      onOutput: (output) => tail.push(output),
    }).then(() => started.resolve(undefined), (error) => id ? this.onError(error) : started.reject(error)).finally(
      () => {
        this.#working.delete(working);
        if (id) this.#tails.delete(id);
      },
    );
    this.#working.add(working);
    return started.promise;
  }

  /** Interrupts them all, which leaves them resumable, and gives their ids. */
  async stop(): Promise<string[]> {
    const ids = [...this.#tails.keys()];
    this.#leaving.abort();
    await Promise.all(this.#working);
    return ids;
  }
}
