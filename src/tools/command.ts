/** What the tools that use the sandbox have in common. */
import * as z from "zod";
import type { ExecOptions, Exit, Program } from "../../sandbox/sandbox.ts";
import { CutShortError, DeniedError, ToolError } from "../base/errors.ts";
import type { ToolContext } from "./tool.ts";

/** How much of the end of stderr is searched for the sandbox's doing. */
const TAIL_CHARS = 4000;
/** With these, the errors are in stdout. */
const MERGES_STREAMS = /2> *(&1|\/dev\/stdout)|\|&/;

export const timeoutSeconds = z.number().positive().optional().describe("Seconds");

/** Runs a program in the run's sandbox, and throws unless it succeeds. */
export async function runProgram(program: Program, seconds: number | undefined, context: ToolContext): Promise<void> {
  const sandbox = await context.sandbox();
  const timeoutMs = seconds === undefined ? context.timeoutMs : seconds * 1000;
  const mergesStreams = program.language === "shell" && MERGES_STREAMS.test(program.code);
  const decoder = new TextDecoder();
  let tail = "";
  function keep(bytes: Uint8Array): void {
    tail = (tail + decoder.decode(bytes.subarray(-TAIL_CHARS))).slice(-TAIL_CHARS);
  }
  const exit = await sandbox.exec(program, {
    ...execOptions(context),
    timeoutMs,
    env: context.secrets,
    egress: context.egress,
    onStdout(bytes) {
      if (mergesStreams) keep(bytes);
      context.stdout(bytes);
    },
    onStderr(bytes) {
      keep(bytes);
      context.stderr(bytes);
    },
  });
  const failure = describeFailure(exit, timeoutMs, context);
  if (failure && exit.limit) throw new CutShortError(failure);
  // In `git commit 2>&1 | tail; git status` the refusal is not the last word, so the command succeeds.
  const hint = failure || mergesStreams ? await sandbox.explain(tail) : undefined;
  if (failure) throw hint ? new DeniedError(`${failure}. ${hint}`) : new ToolError(failure);
  if (hint) context.stderr(new TextEncoder().encode(`sandbox: ${hint}\n`));
}

export function execOptions(context: ToolContext): ExecOptions {
  return {
    timeoutMs: context.timeoutMs,
    signal: context.signal,
    onStdout: (bytes) => context.stdout(bytes),
    onStderr: (bytes) => context.stderr(bytes),
  };
}

export function describeFailure(exit: Exit, timeoutMs: number, { settings }: ToolContext): string | undefined {
  switch (exit.limit) {
    case "time":
      return `Timed out after ${Math.round(timeoutMs) / 1000} s`;
    case "memory":
      return `Used more than ${settings.sandbox.memory_mb} MB of memory (the setting sandbox.memory_mb)`;
    case "processes":
      return `Started more than ${settings.sandbox.processes} processes (the setting sandbox.processes)`;
    case undefined:
      return exit.code === 0 ? undefined : `Exit status ${exit.code}`;
  }
}
