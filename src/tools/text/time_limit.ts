import type { Context, Script } from "node:vm";
import { ToolError } from "../../base/errors.ts";

/** The time between the last moment at which work may end by itself and the moment when the watchdog stops it. */
const MARGIN_MS = 500;

let runner: { script: Script; context: Context } | undefined;

/**
 * Runs our own synchronous `work` on untrusted input, and fails it after `limitMs`. node:vm serves only for its
 * watchdog, which interrupts even a backtracking regular expression; terminating a Worker does not.
 */
export function withTimeLimit<T>(limitMs: number, failure: string, work: () => T): T {
  // It is slow to load, and everyday arithmetic does not come here.
  const vm = process.getBuiltinModule("node:vm");
  runner ??= { script: new vm.Script("work()"), context: vm.createContext() };
  const deadline = performance.now() + limitMs;
  runner.context.work = (): T => {
    try {
      return work();
    } finally {
      // If work ends just as the watchdog fires, Deno ends the whole process. So late work waits for the watchdog.
      while (performance.now() > deadline);
    }
  };
  try {
    return runner.script.runInContext(runner.context, { timeout: limitMs + MARGIN_MS });
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    // A RangeError means that the stack or a string has grown past its limit.
    if (code === "ERR_SCRIPT_EXECUTION_TIMEOUT" || name === "RangeError") throw new ToolError(failure);
    throw error;
  } finally {
    runner.context.work = undefined;
  }
}
