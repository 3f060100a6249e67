import { ToolError } from "../../src/base/errors.ts";
import { sleep, untilAborted } from "../../src/base/wait.ts";
import type { CommandLine, DriverOptions } from "../backends/driver.ts";
import { MAX_CONNECTIONS, serveProxyConnection } from "../egress/proxy.ts";
import { Link, messages, type RunnerMessage, sender, type SendMessage } from "../guest/wire.ts";
import { enforceLimits, pump } from "../process.ts";
import type { Exit } from "../sandbox.ts";

/** How long the runner gets to obey before it is ended by force. */
const PATIENCE_MS = 5000;
const START_TIMEOUT_MS = 60_000;
const MAX_STDERR_CHARS = 2000;
const KILLED = 137;

/** A runner's process, as its backend started it. */
export interface RunnerProcess {
  child: Deno.ChildProcess;
  /** Ends the runner and its commands without the runner's help. */
  destroy(): unknown;
  /** If so, closing first asks the runner to exit. Docker can also leave a container behind if stopped too early. */
  slowToDestroy?: boolean;
  /** The paths that must be mount points in its sandbox whenever a command starts. */
  mounts?: string[];
  /** How long after its start the sandbox may still lose a mount by itself. No command starts before that. */
  settleMs?: number;
  /** The limit that a command has passed, if any. A backend with hard caps need not measure. */
  measure?(command: { pid: number; otherIds: number[] }): Promise<Exit["limit"]>;
}

interface RunningCommand {
  options: DriverOptions;
  exit: PromiseWithResolvers<Exit | "stale">;
  ended: AbortSignal;
  failed: AbortController;
  pid?: number;
}

/** agentcore's side of the conversation with one runner. guest/runner.ts is the other side. */
export class Runner {
  readonly #ready = Promise.withResolvers<{ path: string; shell: string }>();
  /** Gives the PATH and the shell that the runner found. Rejects if the runner does not start. */
  readonly ready = this.#ready.promise;
  /** Resolves when the runner's process has ended. */
  readonly gone: Promise<void>;
  /** Whether it takes new commands. */
  usable = true;
  readonly #hangUp = new AbortController();
  readonly #send: SendMessage;
  readonly #commands = new Map<number, RunningCommand>();
  readonly #links = new Map<number, Link>();
  #lastId = 0;
  #callers = 0;

  constructor(private readonly process: RunnerProcess) {
    const input = new TransformStream<Uint8Array>();
    input.readable.pipeTo(process.child.stdin, { signal: this.#hangUp.signal }).catch(() => {});
    this.#send = sender(input.writable);
    const timer = setTimeout(process.destroy, START_TIMEOUT_MS);
    // A failure to start is reported to the first command, if there ever is one.
    this.ready.catch(() => {}).finally(() => clearTimeout(timer));
    this.gone = this.#listen();
  }

  /** Returns "stale", and runs nothing, if the sandbox has lost a mount since it was made. */
  async run(launch: CommandLine, options: DriverOptions): Promise<Exit | "stale"> {
    this.#callers++;
    try {
      await untilAborted(this.ready, options.signal);
      options.signal.throwIfAborted();
      return await this.#run(launch, options);
    } finally {
      if (--this.#callers === 0 && !this.usable) this.close();
    }
  }

  /** Lets the running commands finish, and then closes. */
  retire(): void {
    this.usable = false;
    if (this.#callers === 0) this.close();
  }

  async close(): Promise<void> {
    this.usable = false;
    this.#hangUp.abort();
    // An idle runner has nothing to clean up, and one that is still starting would be slow to see its stdin end.
    const atOnce = this.#commands.size === 0 && !this.process.slowToDestroy;
    const timer = setTimeout(this.process.destroy, atOnce ? 0 : PATIENCE_MS);
    await this.gone;
    clearTimeout(timer);
  }

  async #run({ argv, cwd, env }: CommandLine, options: DriverOptions): Promise<Exit | "stale"> {
    if (this.#hangUp.signal.aborted) throw new ToolError("The sandbox stopped before the command began");
    const id = ++this.#lastId;
    const [ended, failed] = [new AbortController(), new AbortController()];
    const signal = AbortSignal.any([options.signal, failed.signal]);
    const command: RunningCommand = { options, exit: Promise.withResolvers(), ended: ended.signal, failed };
    this.#commands.set(id, command);
    // The runner numbers its own links from 1 upwards.
    const { mounts } = this.process;
    this.#send({
      type: "run",
      id,
      argv,
      cwd,
      env,
      mounts,
      proxy: options.egress !== undefined,
      stdin: options.stdin && -id,
    });
    if (options.stdin) this.#links.set(-id, new Link(-id, this.#send));

    let patience: ReturnType<typeof setTimeout> | undefined;
    const kill = (): void => {
      this.#send({ type: "kill", id });
      patience ??= setTimeout(this.process.destroy, PATIENCE_MS);
    };
    const measure = async (): Promise<Exit["limit"]> => {
      const otherIds = [...this.#commands.keys()].filter((other) => other !== id);
      return command.pid === undefined ? undefined : await this.process.measure?.({ pid: command.pid, otherIds });
    };
    const stopEnforcing = enforceLimits({ ...options, signal }, measure, kill);
    const [result] = await Promise.allSettled([command.exit.promise]);
    const limit = stopEnforcing();
    clearTimeout(patience);
    ended.abort();
    this.#commands.delete(id);
    this.#links.get(-id)?.receive({ type: "drop", link: -id });
    this.#links.delete(-id);

    signal.throwIfAborted();
    if (result.status === "rejected" && !limit) throw result.reason;
    const exit = result.status === "rejected" ? { code: KILLED } : result.value;
    return limit && exit !== "stale" ? { limit, ...exit } : exit;
  }

  async #listen(): Promise<void> {
    const { child, destroy } = this.process;
    let stderr = "";
    const errors = pump(child.stderr.getReader(), (bytes) => {
      stderr = (stderr + new TextDecoder().decode(bytes)).slice(0, MAX_STDERR_CHARS);
    });
    try {
      for await (const message of messages(child.stdout)) this.#receive(message);
    } catch {
      await destroy();
    }
    this.usable = false;
    this.#hangUp.abort();
    const [{ code }] = await Promise.all([child.status, errors]);
    const reason = stderr.trim().split("\n")[0] || `exit status ${code}`;
    this.#ready.reject(new ToolError(`The sandbox did not start (${reason})`));
    for (const { exit } of this.#commands.values()) exit.reject(new ToolError(`The sandbox stopped (${reason})`));
  }

  #receive(message: RunnerMessage): void {
    if (message.type === "ready") {
      const { settleMs } = this.process;
      return this.#ready.resolve(settleMs ? sleep(settleMs).then(() => message) : message);
    }
    if (!("id" in message)) return this.#links.get(message.link)?.receive(message);
    const command = this.#commands.get(message.id);
    if (message.type === "connect") return void this.#connect(message.link, command);
    if (!command) return;
    const { options, exit, ended } = command;
    switch (message.type) {
      case "started":
        command.pid = message.pid;
        options.onStart?.(message.pid);
        // Input is not touched before this, since a stale runner's command is sent to another.
        return void options.stdin?.pipeTo(this.#links.get(-message.id)!.writable, { signal: ended }).catch(() => {});
      case "stdout":
      case "stderr":
        try {
          return (message.type === "stdout" ? options.onStdout : options.onStderr)(Uint8Array.fromBase64(message.data));
        } catch (error) {
          // One caller's failure must not end the commands of the others.
          return command.failed.abort(error);
        }
      case "stale":
        this.usable = false;
        return exit.resolve("stale");
      case "exit":
        return exit.resolve({ code: message.code, ...(message.limit && { limit: message.limit }) });
    }
  }

  async #connect(number: number, command: RunningCommand | undefined): Promise<void> {
    if (command?.options.egress && this.#links.size < MAX_CONNECTIONS) {
      const link = new Link(number, this.#send);
      this.#links.set(number, link);
      await serveProxyConnection(link, command.options.egress, command.ended);
      this.#links.delete(number);
    }
    await this.#send({ type: "drop", link: number });
  }
}
