import { sleep } from "../base/wait.ts";
import { Output } from "./output.ts";

const QUIET_MS = 50;

/** The process's input, output and environment. Results go to `out`, and progress and questions to `err`. */
export class Terminal {
  readonly out: Output;
  readonly err: Output;
  #unread = "";
  #reading?: Promise<boolean>;
  readonly #decoder = new TextDecoder();

  constructor(readonly env: Record<string, string>, readonly cwd: string) {
    this.out = new Output(Deno.stdout, env);
    this.err = new Output(Deno.stderr, env);
  }

  /** Whether there is a person to ask. */
  get attended(): boolean {
    return Deno.stdin.isTerminal() && this.err.isTerminal;
  }

  /** Returns nothing at the end of the input, or once `signal` aborts. */
  async ask(question: string, signal?: AbortSignal): Promise<string | undefined> {
    this.err.partial(question);
    const aborted = new Promise<false>((resolve) => signal?.addEventListener("abort", () => resolve(false)));
    while (!this.#unread.includes("\n")) {
      // A read cannot be cancelled, so an abandoned one is kept for the next question.
      if (signal?.aborted || !await Promise.race([this.#reading ??= this.#read(), aborted])) {
        return void this.err.line();
      }
    }
    const [line = "", ...rest] = this.#unread.split("\n");
    this.#unread = rest.join("\n");
    return line.trim();
  }

  /** Forgets what was typed before now. */
  async discardInput(): Promise<void> {
    while (await Promise.race([this.#reading ??= this.#read(), sleep(QUIET_MS)]));
    this.#unread = "";
  }

  async confirm(question: string, signal?: AbortSignal): Promise<boolean> {
    return /^y(es)?$/i.test(await this.ask(`${question} [y/N] `, signal) ?? "");
  }

  async #read(): Promise<boolean> {
    const buffer = new Uint8Array(4096);
    const length = await Deno.stdin.read(buffer).catch(() => null);
    this.#reading = undefined;
    if (length !== null) this.#unread += this.#decoder.decode(buffer.subarray(0, length), { stream: true });
    return length !== null;
  }
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** A launcher such as npx passes on the signal that the terminal has already sent to us. */
const ECHO_MS = 500;

/** Aborts at Ctrl-C, so that the work can stop in good order. A second Ctrl-C does not wait for that. */
export function interruption(): { signal: AbortSignal; interrupt(): void } & Disposable {
  const controller = new AbortController();
  let firstAt = 0;
  const interrupt = (): void => {
    if (controller.signal.aborted && Date.now() - firstAt > ECHO_MS) Deno.exit(130);
    firstAt ||= Date.now();
    controller.abort();
  };
  for (const name of SIGNALS) Deno.addSignalListener(name, interrupt);
  return {
    signal: controller.signal,
    interrupt,
    [Symbol.dispose]: () => SIGNALS.forEach((name) => Deno.removeSignalListener(name, interrupt)),
  };
}
