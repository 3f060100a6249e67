/**
 * Runs a model's program on a copy of the workspace, in the sandbox and with no network. That changes nothing, so it
 * needs no approval and may be done again after a crash.
 */
import { ToolError } from "../../protocol/errors.ts";
import type { EventOf } from "../../protocol/events.ts";
import { excerpt } from "../../protocol/text.ts";
import { invoke } from "../../tools/invoke.ts";
import { runCode } from "../../tools/run_code.ts";
import { copyWorkspace } from "../../workspace/copy.ts";
import { type Execution, openSideSandbox } from "../execution.ts";
import type { CodeBlock } from "./code_blocks.ts";

export type Trial = EventOf<"trial.finished">;
export type Program = Required<CodeBlock> & { files?: Record<string, string> };

const TRIAL_MS = 30_000;
const OUTPUT_CHARS = 4000;
const NETWORK_CODE = /\b(import|from) (requests|urllib|httpx?|socket)\b|\bfetch\(/;

export function tryProgram(execution: Execution, key: string, node: string, program: Program): Promise<Trial> {
  const { run } = execution;
  return run.steps.step(key, async (): Promise<Trial> => {
    const nothing = { type: "trial.finished", node, ms: 0, output: "", files: [], digest: "" } satisfies Trial;
    try {
      return { ...nothing, ...await runOnCopy(execution, key, node, program) };
    } catch (error) {
      if (error instanceof ToolError) return { ...nothing, error: error.message };
      throw error;
    }
  }, run.fingerprint(program.code));
}

async function runOnCopy(
  { run, gate, planned }: Execution,
  key: string,
  node: string,
  args: Program,
): Promise<Partial<Trial>> {
  await using sandbox = await openSideSandbox(run, planned.grant);
  const changes = copyWorkspace(run.view.workspace, await Deno.realPath(run.core.settings.home), sandbox.workspace);
  const timeoutMs = Math.min(TRIAL_MS, run.nodeTimeoutMs());
  const { ms, output, stderr = "", error } = await invoke(
    { ...gate, sandbox: () => Promise.resolve(sandbox), live: () => undefined },
    {
      call: { key, node, tool: runCode.name, args, generated: true, timeoutMs },
      tool: runCode,
      args,
      notes: [],
      begin: () => Promise.resolve(),
    },
  );
  // Python ends on what went wrong, and Deno begins with it.
  const reason = args.language === "python" ? stderr.trim().split("\n").at(-1) : /^error: .*/m.exec(stderr)?.[0];
  const offlineHint = NETWORK_CODE.test(args.code) ? " (a trial has no network)" : "";
  return {
    ms,
    output: excerpt(run.core.redactor.text(output), OUTPUT_CHARS),
    error: error && run.core.redactor.text(error.startsWith("Exit status") && reason || error) + offlineHint,
    ...changes(),
  };
}
