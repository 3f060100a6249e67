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

type Limits = Pick<SandboxSettings, "memory_mb" | "processes">;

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
    detached: launch.tether,
    stdin: launch.tether || options.stdin ? "piped" : "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  await using _watcher = launch.tether && options.stdin ? watchOver(child.pid) : undefined;
  const feeding = new AbortController();
  options.stdin?.pipeTo(child.stdin, { signal: feeding.signal }).catch(() => {});

  let limit: Exit["limit"];
  let exited = false;
  const end = (): void => {
    if (launch.tether) signalProcess(-child.pid, "SIGKILL");
    else if (!exited) killWithChildren(child.pid);
  };
  const exceed = (which: Exit["limit"]): void => {
    if (exited) return;
    limit ??= which;
    end();
  };
  const timer = startTimer(() => exceed("time"), options.timeoutMs);
  const meter = limits && setInterval(async () => {
    const usage = await measure(child.pid, limits.processes).catch(() => undefined);
    if (usage && usage.processes > limits.processes) exceed("processes");
    else if (usage && usage.memoryMb > limits.memory_mb) exceed("memory");
  }, MEASURE_EVERY_MS);
  options.signal.addEventListener("abort", end);

  const readers = [child.stdout.getReader(), child.stderr.getReader()] as const;
  const output = Promise.all([pump(readers[0], options.onStdout), pump(readers[1], options.onStderr)]);
  output.catch(end);
  const { code, signal } = await child.status;
  exited = true;
  end();
  clearTimeout(timer);
  clearInterval(meter);
  options.signal.removeEventListener("abort", end);
  feeding.abort();
  if (launch.tether && !options.stdin) await child.stdin.close();

  const drain = setTimeout(() => readers.forEach((reader) => reader.cancel()), DRAIN_MS);
  await output.finally(() => clearTimeout(drain));
  // Ctrl-C reaches the terminal's whole process group, and this process may have been the quicker to die of it.
  if (signal === "SIGINT") await sleep(DRAIN_MS, options.signal);
  options.signal.throwIfAborted();
  return limit ? { code, limit } : { code };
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

export async function pump(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  take: (bytes: Uint8Array) => void,
): Promise<void> {
  for (let read = await reader.read(); !read.done; read = await reader.read()) take(read.value);
}

/** In its first milliseconds, bubblewrap has not yet tied its child's life to its own. */
function killWithChildren(pid: number): void {
  signalProcess(pid, "SIGSTOP");
  for (const each of [...childrenOf(pid), pid]) signalProcess(each, "SIGKILL");
}

function signalProcess(pid: number, signal: Deno.Signal): void {
  try {
    Deno.kill(pid, signal);
  } catch {
    // Nothing of it is left.
  }
}
