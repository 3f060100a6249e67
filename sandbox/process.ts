import type { CommandLine, DriverOptions } from "./backends/driver.ts";
import { kill } from "./guest/processes.ts";
import type { Exit } from "./sandbox.ts";
import { checkProcess, type UsageLimits } from "./usage.ts";

const MEASURE_EVERY_MS = 100;
const MEASURE_BACKGROUND_EVERY_MS = 500;
/** How long output may still arrive after the exit, if a process that left the group holds the pipe. */
const DRAIN_MS = 500;
/** `setTimeout` fires at once when the delay does not fit in 32 bits. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Starts a watcher, then the program. The watcher kills the group when its pipe from agentcore closes. */
const WITH_WATCHER = `exec 3<&0 </dev/null
( (trap '' HUP INT TERM; read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & )
exec "$@" 3<&-`;

/**
 * Runs a program with no runner, in a process group of its own. The group is killed when the program exits, when it
 * passes a limit, and when agentcore dies.
 */
export async function runProcess(
  launch: CommandLine,
  limits: UsageLimits | undefined,
  options: DriverOptions,
): Promise<Exit> {
  options.signal.throwIfAborted();
  const child = new Deno.Command("/bin/sh", {
    args: ["-c", options.stdin ? 'exec "$@"' : WITH_WATCHER, "sh", ...launch.argv],
    cwd: launch.cwd,
    env: launch.env,
    clearEnv: true,
    detached: true,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  await using _watcher = options.stdin && startWatcher(child.pid);
  const feeding = new AbortController();
  options.stdin?.pipeTo(child.stdin, { signal: feeding.signal }).catch(() => {});

  const end = (): void => kill(-child.pid);
  const stopEnforcing = enforceLimits(options, limits && (() => checkProcess(child.pid, limits)), end);
  const readers = [child.stdout.getReader(), child.stderr.getReader()] as const;
  const output = Promise.all([pump(readers[0], options.onStdout), pump(readers[1], options.onStderr)]);
  output.catch(end);
  const { code } = await child.status;
  end();
  const limit = stopEnforcing();
  feeding.abort();
  if (!options.stdin) await child.stdin.close();

  const drain = setTimeout(() => readers.forEach((reader) => reader.cancel()), DRAIN_MS);
  await output.finally(() => clearTimeout(drain));
  options.signal.throwIfAborted();
  return limit ? { code, limit } : { code };
}

/**
 * Calls `end` when the signal aborts, the time is up, or `measure` names a limit. Returns a function that stops
 * watching and gives the limit that was passed.
 */
export function enforceLimits(
  { timeoutMs, signal, background }: DriverOptions,
  measure: (() => Promise<Exit["limit"]>) | undefined,
  end: () => void,
): () => Exit["limit"] {
  let passed: Exit["limit"];
  let stopped = false;
  const exceed = (limit: Exit["limit"]): void => {
    if (stopped || !limit) return;
    passed ??= limit;
    end();
  };
  const timer = setTimeout(() => exceed("time"), Math.min(timeoutMs, LONGEST_TIMER_MS));
  const everyMs = background ? MEASURE_BACKGROUND_EVERY_MS : MEASURE_EVERY_MS;
  const meter = measure && setInterval(() => measure().then(exceed, () => {}), everyMs);
  signal.addEventListener("abort", end);
  return () => {
    stopped = true;
    clearTimeout(timer);
    clearInterval(meter);
    signal.removeEventListener("abort", end);
    return passed;
  };
}

/** A program that reads its stdin cannot share that pipe with the watcher, so the watcher is started apart. */
function startWatcher(group: number): AsyncDisposable {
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

export async function pump(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  take: (bytes: Uint8Array) => void,
): Promise<void> {
  for (let read = await reader.read(); !read.done; read = await reader.read()) take(read.value);
}
