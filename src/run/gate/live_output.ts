/** Shows a call's output while it runs. A command may print a secret that it has just put in a credential file. */
import { learnSecrets } from "../credentials.ts";
import type { Run } from "../run.ts";

type Source = "stdout" | "stderr";

/** `tee` prints a line before it writes the file. */
const MIN_HOLD_MS = 150;
const MAX_HOLD_MS = 2000;

/** Holds each piece of output until the credential files have been searched again. */
export class HeldOutput {
  readonly #streams: Record<Source, ReturnType<Run["live"]>>;
  readonly #decoders = { stdout: new TextDecoder(), stderr: new TextDecoder() };
  readonly #held: { source: Source; text: string; at: number }[] = [];
  #holdMs = MIN_HOLD_MS;
  #timer?: ReturnType<typeof setTimeout>;
  #search?: Promise<void>;
  #hasEnded = false;

  constructor(private readonly run: Run, node?: string) {
    this.#streams = { stdout: run.live("stdout", node), stderr: run.live("stderr", node) };
  }

  write(source: Source, bytes: Uint8Array): void {
    if (!this.#streams[source] || this.#hasEnded) return;
    this.#held.push({ source, text: this.#decoders[source].decode(bytes, { stream: true }), at: performance.now() });
    this.#schedule();
  }

  /** Shows the rest. The caller has searched since the last piece was written. */
  async end(): Promise<void> {
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    await this.#search;
    this.#show(Infinity);
    for (const stream of Object.values(this.#streams)) stream?.end();
  }

  #schedule(): void {
    if (this.#timer !== undefined || this.#hasEnded || this.#held.length === 0) return;
    // If a search fails the output stays held, and the search at the end of the call reports the failure.
    this.#timer = setTimeout(() => void (this.#search = this.#searchAndShow().catch(() => {})), this.#holdMs);
  }

  async #searchAndShow(): Promise<void> {
    const startedAt = performance.now();
    await learnSecrets(this.run);
    // In a large workspace, searching must not take most of the time.
    this.#holdMs = Math.min(MAX_HOLD_MS, MIN_HOLD_MS + 4 * (performance.now() - startedAt));
    this.#show(startedAt - MIN_HOLD_MS);
    this.#timer = undefined;
    this.#schedule();
  }

  #show(writtenBefore: number): void {
    const count = this.#held.findLastIndex(({ at }) => at <= writtenBefore) + 1;
    for (const { source, text } of this.#held.splice(0, count)) this.#streams[source]!.push(text);
  }
}
