import type { SandboxSettings } from "../src/config/settings.ts";
import { sleep } from "../src/protocol/wait.ts";
import type { RunOptions } from "./backends/driver.ts";
import type { Exit } from "./sandbox.ts";
import { childrenOf, measure } from "./usage.ts";

const MEASURE_EVERY_MS = 100;
/** How long output may still arrive after the exit, if something that got away holds the pipe. */
const DRAIN_MS = 500;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** Runs it in a process group that ends with agentcore. Bubblewrap has its own means, which cost less. */
  tether: boolean;
}

export type Limits = Pick<SandboxSettings, "memory_mb" | "processes">;
export type Reader = ReadableStreamDefaultReader<Uint8Array>;

/** A watcher reads a pipe that only agentcore writes to. However agentcore ends, the read returns. */
const TETHER = `exec 3<&0 </dev/null
( (trap '' HUP INT TERM; read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & )
exec "$@" 3<&-`;

/** Runs a process, and ends all that it started when it exits or passes a limit. */
export async function runProcess(launch: Launch, limits: Limits | undefined, options: RunOptions): Promise<Exit> {
  options.signal.throwIfAborted();
  const script = options.stdin ? 'exec "$@"' : TETHER;
  const [program, ...args] = launch.tether ? ["/bin/sh", "-c", script, "sh", ...launch.argv] : launch.argv;
  const child = new Deno.Command(program!, {
    args,
    cwd: launch.cwd,
    env: launch.env,
    clearEnv: true,
    // A process that is being talked to is told of Ctrl-C by agentcore, so that it can end in good order.
    detached: launch.tether || options.stdin !== undefined,
    stdin: launch.tether || options.stdin ? "piped" : "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  await using _watcher = launch.tether && options.stdin ? watchOver(child.pid) : undefined;
  const feeding = new AbortController();
  options.stdin?.pipeTo(child.stdin, { signal: feeding.signal }).catch(() => {});

  let exited = false;
  const end = (): void => {
    if (launch.tether) signalProcess(-child.pid, "SIGKILL");
    else if (!exited) killWithChildren(child);
  };
  const stopEnforcing = enforceLimits(child.pid, limits, options, end);

  const readers = [child.stdout.getReader(), child.stderr.getReader()] as const;
  const output = Promise.all([pump(readers[0], options.onStdout), pump(readers[1], options.onStderr)]);
  output.catch(end);
  const { code, signal } = await child.status;
  exited = true;
  end();
  const limit = stopEnforcing();
  feeding.abort();
  if (launch.tether && !options.stdin) await child.stdin.close();

  await drain(output, readers);
  // Ctrl-C reaches the terminal's whole process group, and this process may have been the quicker to die of it.
  if (signal === "SIGINT") await sleep(DRAIN_MS, options.signal);
  options.signal.throwIfAborted();
  return limit ? { code, limit } : { code };
}

/**
 * Calls `end` when the signal aborts, or a process and those below it pass a limit. Returns a function that stops this,
 * and gives the limit that was passed.
 */
export function enforceLimits(
  pid: number,
  limits: Limits | undefined,
  { timeoutMs, signal }: RunOptions,
  end: () => void,
): () => Exit["limit"] {
  let passed: Exit["limit"];
  let stopped = false;
  const exceed = (limit: Exit["limit"]): void => {
    if (stopped) return;
    passed ??= limit;
    end();
  };
  const timer = startTimer(() => exceed("time"), timeoutMs);
  const meter = limits && setInterval(async () => {
    const usage = await measure(pid, limits.processes).catch(() => undefined);
    if (usage && usage.processes > limits.processes) exceed("processes");
    else if (usage && usage.memoryMb > limits.memory_mb) exceed("memory");
  }, MEASURE_EVERY_MS);
  signal.addEventListener("abort", end);
  return () => {
    stopped = true;
    clearTimeout(timer);
    clearInterval(meter);
    signal.removeEventListener("abort", end);
    return passed;
  };
}

/** Waits for the rest of an ended command's output, but not for long. */
export function drain<T>(output: Promise<T>, readers: readonly Reader[]): Promise<T> {
  const timer = setTimeout(() => readers.forEach((reader) => reader.cancel()), DRAIN_MS);
  return output.finally(() => clearTimeout(timer));
}

/** The tether of a process that needs its stdin for itself. */
function watchOver(group: number): AsyncDisposable {
  const watcher = new Deno.Command("/bin/sh", {
    args: ["-c", `read -r _ || kill -KILL -${group}`],
    clearEnv: true,
    detached: true,
    stdin: "piped",
    stdout: "null",
    stderr: "null",
  }).spawn();
  return {
    async [Symbol.asyncDispose]() {
      await watcher[Symbol.asyncDispose]();
      await watcher.stdin.close().catch(() => {});
    },
  };
}

/** `setTimeout` fires at once when the delay does not fit in 32 bits. */
export function startTimer(expire: () => void, ms: number): ReturnType<typeof setTimeout> {
  return setTimeout(expire, Math.min(ms, LONGEST_TIMER_MS));
}

export async function pump(reader: Reader, take: (bytes: Uint8Array) => void): Promise<void> {
  for (let read = await reader.read(); !read.done; read = await reader.read()) take(read.value);
}

/**
 * In its first milliseconds, bubblewrap has not yet tied its child's life to its own, so the child goes first.
 * Bubblewrap then gets a moment to exit by itself, which it does once nothing in the sandbox is left.
 */
export function killWithChildren({ pid, status }: Deno.ChildProcess): void {
  signalProcess(pid, "SIGSTOP");
  const children = childrenOf(pid);
  for (const child of children) signalProcess(child, "SIGKILL");
  signalProcess(pid, children.length > 0 ? "SIGCONT" : "SIGKILL");
  const timer = setTimeout(() => signalProcess(pid, "SIGKILL"), DRAIN_MS);
  status.finally(() => clearTimeout(timer));
}

function signalProcess(pid: number, signal: Deno.Signal): void {
  try {
    Deno.kill(pid, signal);
  } catch {
    // Nothing of it is left.
  }
}
