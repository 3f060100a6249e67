import { ToolError } from "../../src/protocol/errors.ts";
import { decode, encode, Link, type Message, messages, type Send, sender } from "../guest/wire.ts";
import { MAX_CONNECTIONS, RELAY_ARGS, serve } from "../listen.ts";
import { pump, startTimer } from "../process.ts";
import type { Exit } from "../sandbox.ts";
import { ask, type Docker } from "./docker_client.ts";
import type { Command, RunOptions } from "./driver.ts";

/** How long the runner gets to obey before the engine is told to remove the container. */
const PATIENCE_MS = 5000;
const START_TIMEOUT_MS = 60_000;
const INPUT_CHUNK_BYTES = 65_536;

interface Job {
  options: RunOptions;
  exit: PromiseWithResolvers<Exit>;
  ended: AbortSignal;
}

/** A running container, and the talk with the runner in it. */
export class Container {
  /** What the runner found in the image. Rejects if the container does not start. */
  readonly ready: Promise<{ path: string; shell: string }>;
  alive = true;
  readonly #docker: Docker;
  readonly #client: Deno.ChildProcess;
  readonly #name = `agentcore-${crypto.randomUUID()}`;
  readonly #input = new TransformStream<Uint8Array>();
  readonly #hangUp = new AbortController();
  readonly #send: Send = sender(this.#input.writable);
  readonly #jobs = new Map<number, Job>();
  readonly #links = new Map<number, Link>();
  readonly #gone: Promise<void>;
  #lastId = 0;

  constructor(docker: Docker, args: string[]) {
    this.#docker = docker;
    this.#client = docker(["run", "--rm", "--interactive", "--name", this.#name, ...args]);
    this.#input.readable.pipeTo(this.#client.stdin, { signal: this.#hangUp.signal }).catch(() => {});
    const ready = Promise.withResolvers<Message & { type: "ready" }>();
    const timer = setTimeout(() => this.#remove(), START_TIMEOUT_MS);
    this.ready = ready.promise.finally(() => clearTimeout(timer));
    this.#gone = this.#listen(this.#client, ready);
  }

  get idle(): boolean {
    return this.#jobs.size === 0;
  }

  async run({ argv, cwd, env }: Command, options: RunOptions): Promise<Exit> {
    options.signal.throwIfAborted();
    if (!this.alive) throw new ToolError("The container stopped before the command began");
    const id = ++this.#lastId;
    const ended = new AbortController();
    const job: Job = { options, exit: Promise.withResolvers(), ended: ended.signal };
    this.#jobs.set(id, job);

    let timedOut = false;
    const timers: ReturnType<typeof setTimeout>[] = [];
    const kill = (): void => {
      this.#send({ type: "kill", id });
      timers.push(setTimeout(() => this.#remove(), PATIENCE_MS));
    };
    timers.push(startTimer(() => {
      timedOut = true;
      kill();
    }, options.timeoutMs));
    options.signal.addEventListener("abort", kill, { signal: ended.signal });
    this.#send({ type: "run", id, argv, cwd, env, relay: options.egress && RELAY_ARGS, fed: options.stdin && true });
    options.stdin?.pipeTo(this.#inputOf(id), { signal: ended.signal }).catch(() => {});
    try {
      const exit = await job.exit.promise;
      options.signal.throwIfAborted();
      return timedOut && !exit.limit ? { ...exit, limit: "time" } : exit;
    } finally {
      timers.forEach(clearTimeout);
      ended.abort();
      this.#jobs.delete(id);
    }
  }

  async close(): Promise<void> {
    this.alive = false;
    this.#hangUp.abort();
    const timer = setTimeout(() => this.#remove(), PATIENCE_MS);
    await this.#gone;
    clearTimeout(timer);
  }

  #inputOf(id: number): WritableStream<Uint8Array> {
    return new WritableStream({
      write: async (bytes) => {
        for (let at = 0; at < bytes.length; at += INPUT_CHUNK_BYTES) {
          await this.#send({ type: "stdin", id, data: encode(bytes.subarray(at, at + INPUT_CHUNK_BYTES)) });
        }
      },
      close: () => this.#send({ type: "stdin", id }),
    });
  }

  async #remove(): Promise<void> {
    await ask(this.#docker, ["rm", "--force", this.#name], AbortSignal.timeout(PATIENCE_MS));
    // If the engine hangs, so does its client.
    await this.#client[Symbol.asyncDispose]();
  }

  async #listen(child: Deno.ChildProcess, ready: PromiseWithResolvers<Message & { type: "ready" }>): Promise<void> {
    let stderr = "";
    const errors = pump(child.stderr.getReader(), (bytes) => stderr ||= new TextDecoder().decode(bytes));
    try {
      for await (const message of messages(child.stdout)) {
        if (message.type === "ready") ready.resolve(message);
        else this.#receive(message);
      }
    } catch {
      await this.#remove();
    }
    this.alive = false;
    const [{ code }] = await Promise.all([child.status, errors]);
    this.#hangUp.abort();
    const reason = stderr.trim().split("\n")[0] || `exit status ${code}`;
    ready.reject(new Error(`the container did not start (${reason})`));
    for (const job of this.#jobs.values()) job.exit.reject(new ToolError(`The container stopped (${reason})`));
  }

  #receive(message: Message): void {
    if (!("id" in message)) return void ("link" in message && this.#links.get(message.link)?.receive(message));
    const job = this.#jobs.get(message.id);
    if (message.type === "connect") this.#connect(message.link, job);
    else if (message.type === "stdout") job?.options.onStdout(decode(message.data));
    else if (message.type === "stderr") job?.options.onStderr(decode(message.data));
    else if (message.type === "exit") {
      job?.exit.resolve({ code: message.code, ...(message.limit && { limit: message.limit }) });
    }
  }

  async #connect(number: number, job: Job | undefined): Promise<void> {
    if (job?.options.egress && this.#links.size < MAX_CONNECTIONS) {
      const link = new Link(number, this.#send);
      this.#links.set(number, link);
      await serve(link, job.options.egress, job.ended);
      this.#links.delete(number);
    }
    await this.#send({ type: "drop", link: number });
  }
}
