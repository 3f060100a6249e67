import { type Context, createContext, Script } from "node:vm";
import { ToolError } from "../../protocol/errors.ts";

let runner: { script: Script; context: Context } | undefined;

/**
 * Runs our own synchronous `work` on a stranger's input, and stops it after `limitMs`. node:vm serves only for its
 * watchdog, which interrupts even a backtracking regular expression; terminating a Worker does not.
 */
export function withTimeLimit<T>(limitMs: number, failure: string, work: () => T): T {
  runner ??= { script: new Script("work()"), context: createContext() };
  runner.context.work = work;
  try {
    return runner.script.runInContext(runner.context, { timeout: limitMs });
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    // A RangeError is the stack or a string running out of room.
    if (code === "ERR_SCRIPT_EXECUTION_TIMEOUT" || name === "RangeError") throw new ToolError(failure);
    throw error;
  } finally {
    runner.context.work = undefined;
  }
}
