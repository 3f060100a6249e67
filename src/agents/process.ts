/** The host's end of the protocol: one running agent, held to its limits on time and output. */
import type { Exit, Pipes } from "../../sandbox/sandbox.ts";
import { isObject, parseJson } from "../models/json.ts";
import { AgentLine, type AgentMessage, type HostLine } from "../protocol/agent_lines.ts";
import { ToolError } from "../protocol/errors.ts";
import { Lines, LongLineError } from "../protocol/lines.ts";
import { visible } from "../protocol/terminal_text.ts";
import { clip } from "../protocol/text.ts";
import type { Clock } from "../protocol/wait.ts";
import type { Manifest } from "./manifest.ts";

/** For each message, since every line is journaled. */
const FLOOD = { lines: 10_000, mb: 25 };
/** Starting and ending get the time of a message, within these bounds. */
const HOOK_SECONDS = { least: 15, most: 60 };
/** How long an agent that has done nothing wrong gets for its teardown when the host must stop. */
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
  /** Told of the first stray line of each message. All of them go to `onStderr` too. */
  onStray(complaint: string): void;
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
    signal.addEventListener("abort", () => this.#dismiss(signal.reason), { signal: this.ended });
    this.#after(1000 * seconds, this.ended, () => {
      this.#dismiss(this.#error(`reached the limit of ${seconds} s for a conversation (max_session_duration)`));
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
    const said = new Promise<void>((resolve) => this.#waiting = { isOver, resolve });
    this.#after(1000 * seconds, over.signal, () => this.#kill(this.#error(`${overrun}, and was ended`)));
    await Promise.race([said, this.#gone]);
    over.abort();
    if (!this.#failure) return;
    await this.#gone;
    throw this.#failure.reason;
  }

  #send(line: HostLine): void {
    this.#output = { lines: 0, bytes: 0, strays: 0 };
    // An agent that never reads is met by the time limit.
    this.#writer.write(new TextEncoder().encode(`${JSON.stringify(line)}\n`)).catch(() => {});
  }

  /** Whether the bytes are within the limit. Those that come after the agent was ended may be its last words. */
  #count(bytes: Uint8Array): boolean {
    const within = (this.#output.bytes += bytes.length) <= FLOOD.mb * 2 ** 20;
    if (!within) this.#flooded(`more than ${FLOOD.mb} MB for a message`);
    return within;
  }

  #read(lines: Iterable<string>): void {
    try {
      for (const text of lines) {
        if (++this.#output.lines > FLOOD.lines) this.#flooded(`more than ${FLOOD.lines} lines for a message`);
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
    const how = limit === "memory"
      ? `used more than ${this.#options.memoryMb} MB of memory (max_memory)`
      : limit
      ? "started too many processes (the setting sandbox.processes)"
      : `exited with status ${code}`;
    this.#kill(this.#error(how + when));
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

  #dismiss(reason: unknown): void {
    this.#failure ??= { reason };
    this.#ending.abort();
    this.#shutDown();
    this.#after(GRACE_MS, this.#killer.signal, () => this.#kill());
  }

  /** The first reason stands. */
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
