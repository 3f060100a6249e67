/** Talks to one running agent, and enforces its limits on time and output. */
import type { Exit, Pipes } from "../../sandbox/sandbox.ts";
import { isObject, parseJson } from "../base/json.ts";
import { AgentLine, type AgentMessage, type HostLine } from "../protocol/agent_lines.ts";
import { ToolError } from "../base/errors.ts";
import { Lines, LongLineError } from "../base/lines.ts";
import { visible } from "../base/terminal_text.ts";
import { clip } from "../base/text.ts";
import type { Clock } from "../base/wait.ts";
import type { Manifest } from "./manifest.ts";

/** The most output that one message may cause. It is limited because every line is stored in the journal. */
const MAX_OUTPUT = { lines: 10_000, mb: 25 };
/** Setup and teardown may each take as long as a message, within these bounds. */
const HOOK_SECONDS = { least: 15, most: 60 };
/** How long an agent gets for its teardown when the host has to stop it early. */
const GRACE_MS = 2000;
const TYPES: unknown[] = AgentLine.options.map((option) => option.shape.type.value);

export interface ProcessOptions {
  id: string;
  limits: Manifest["runtime"]["resources"];
  memoryMb: number;
  clock: Clock;
  /** Ends the agent, whose calls then throw the reason. */
  signal: AbortSignal;
  exec(pipes: Pipes): Promise<Exit>;
  onLine(line: AgentLine): void;
  /**
   * Called for the first line of each message that is not part of the protocol. All such lines also go to `onStderr`.
   */
  onStray(warning: string): void;
  onStderr(bytes: Uint8Array): void;
}

export class AgentProcess {
  /** Aborts once the agent can take no more messages. */
  readonly ended: AbortSignal;
  readonly #options: ProcessOptions;
  readonly #ending = new AbortController();
  readonly #killer = new AbortController();
  readonly #input = new TransformStream<Uint8Array>();
  readonly #writer = this.#input.writable.getWriter();
  readonly #lines = new Lines();
  readonly #gone: Promise<void>;
  #failure?: { reason: unknown };
  #phase: "starting" | "running" | "stopping" = "starting";
  #waiting?: { isOver(line: AgentLine): boolean; resolve(): void };
  /** An agent may go on working after it has answered, for the rest of the message's time. */
  #dueAt = 0;
  #output = { lines: 0, bytes: 0, strays: 0 };

  constructor(options: ProcessOptions) {
    const { signal, limits: { max_session_duration: seconds } } = this.#options = options;
    signal.throwIfAborted();
    this.ended = this.#ending.signal;
    signal.addEventListener("abort", () => this.#stopEarly(signal.reason), { signal: this.ended });
    this.#after(1000 * seconds, this.ended, () => {
      this.#stopEarly(this.#error(`reached the limit of ${seconds} s for a conversation (max_session_duration)`));
    });
    this.#gone = options.exec({
      signal: this.#killer.signal,
      stdin: this.#input.readable,
      onStdout: (bytes) => this.#count(bytes) && this.#read(this.#lines.push(bytes)),
      onStderr: (bytes) => this.#count(bytes) && options.onStderr(bytes),
    }).then((exit) => this.#exited(exit), (error) => this.#kill(error));
  }

  ready(): Promise<void> {
    const seconds = this.#hookSeconds();
    return this.#await((line) => line.type === "ready", seconds, `was not ready after ${seconds} s`);
  }

  /** Resolves at the first response or error. Whatever the agent says after that is still passed on. */
  ask(message: AgentMessage): Promise<void> {
    const seconds = this.#options.limits.max_duration;
    this.#dueAt = this.#options.clock.now() + 1000 * seconds;
    this.#send({ type: "message", ...message });
    return this.#await(
      (line) =>
        (line.type === "response" || line.type === "error") &&
        (line.message_id ?? message.message_id) === message.message_id,
      seconds,
      `took more than ${seconds} s for a message (max_duration)`,
    );
  }

  /** Lets the agent tear down, and throws whatever has gone wrong with it. */
  async stop(): Promise<void> {
    const seconds = this.#hookSeconds() + Math.max(0, Math.ceil((this.#dueAt - this.#options.clock.now()) / 1000));
    this.#shutDown();
    await this.#await(() => false, seconds, `did not end within ${seconds} s of being told to`);
  }

  async #await(isOver: (line: AgentLine) => boolean, seconds: number, overrun: string): Promise<void> {
    const over = new AbortController();
    const answered = new Promise<void>((resolve) => this.#waiting = { isOver, resolve });
    this.#after(1000 * seconds, over.signal, () => this.#kill(this.#error(`${overrun}, and was ended`)));
    await Promise.race([answered, this.#gone]);
    over.abort();
    if (!this.#failure) return;
    await this.#gone;
    throw this.#failure.reason;
  }

  #send(line: HostLine): void {
    this.#output = { lines: 0, bytes: 0, strays: 0 };
    // If the agent never reads its input, the time limit ends it.
    this.#writer.write(new TextEncoder().encode(`${JSON.stringify(line)}\n`)).catch(() => {});
  }

  /**
   * Counts output, and returns whether it is within the limit. Output of an agent that was ended still passes, because
   * it may explain the failure.
   */
  #count(bytes: Uint8Array): boolean {
    const within = (this.#output.bytes += bytes.length) <= MAX_OUTPUT.mb * 2 ** 20;
    if (!within) this.#flooded(`more than ${MAX_OUTPUT.mb} MB for a message`);
    return within;
  }

  #read(lines: Iterable<string>): void {
    try {
      for (const text of lines) {
        if (++this.#output.lines > MAX_OUTPUT.lines) this.#flooded(`more than ${MAX_OUTPUT.lines} lines for a message`);
        if (this.#killer.signal.aborted) return;
        this.#take(text);
      }
    } catch (error) {
      if (error instanceof LongLineError) this.#flooded(error.message);
      else this.#kill(error);
    }
  }

  #take(text: string): void {
    const json = parseJson(text);
    const { data: line, error } = AgentLine.safeParse(json);
    const shown = (): string => visible(clip(text, 200));
    if (line) {
      if (line.type === "ready" && this.#phase !== "starting") return;
      if (line.type === "ready") this.#phase = "running";
      this.#options.onLine(line);
      if (this.#waiting?.isOver(line)) this.#waiting.resolve();
    } else if (isObject(json) && TYPES.includes(json.type)) {
      this.#kill(this.#error(`sent a line whose ${error.issues[0]?.path.join(".")} is not text: ${shown()}`));
    } else {
      this.#options.onStderr(new TextEncoder().encode(`${text}\n`));
      if (this.#output.strays++ > 0) return;
      const { id } = this.#options;
      this.#options.onStray(
        `Agent ${id} printed stray text where only the protocol belongs, not to stderr: ${shown()}`,
      );
    }
  }

  #exited({ code, limit }: Exit): void {
    this.#read(this.#lines.end());
    if (this.#phase === "stopping" && code === 0 && !limit) return this.#kill();
    const when = { starting: " before it was ready", running: "", stopping: " in its teardown" }[this.#phase];
    const overrun = limit === "memory"
      ? `used more than ${this.#options.memoryMb} MB of memory (max_memory)`
      : "started too many processes (the setting sandbox.processes)";
    this.#kill(this.#error((limit ? overrun : `exited with status ${code}`) + when));
  }

  #flooded(how: string): void {
    this.#kill(this.#error(`flooded its output, and was ended: ${how}`));
  }

  #shutDown(): void {
    if (this.#phase === "stopping") return;
    this.#phase = "stopping";
    this.#send({ type: "shutdown" });
    this.#writer.close().catch(() => {});
  }

  #stopEarly(reason: unknown): void {
    this.#failure ??= { reason };
    this.#ending.abort();
    this.#shutDown();
    this.#after(GRACE_MS, this.#killer.signal, () => this.#kill());
  }

  /** Only the first reason is reported. */
  #kill(reason?: unknown): void {
    if (reason) this.#failure ??= { reason };
    this.#ending.abort();
    this.#killer.abort();
  }

  #after(ms: number, cancel: AbortSignal, act: () => void): void {
    this.#options.clock.sleep(ms, cancel).then(act, () => {});
  }

  #hookSeconds(): number {
    return Math.min(Math.max(this.#options.limits.max_duration, HOOK_SECONDS.least), HOOK_SECONDS.most);
  }

  #error(what: string): ToolError {
    return new ToolError(`Agent ${this.#options.id} ${what}${/[.}]$/.test(what) ? "" : "."}`);
  }
}
