/**
 * Runs a model's program on a copy of the workspace, in the sandbox and with no network. That changes nothing, so it
 * needs no approval and may be done again after a crash.
 */
import type { TemporarySandbox } from "../../sandbox/temporary.ts";
import { ToolError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import type { EventOf } from "../protocol/events.ts";
import type { CallKey, StepKey } from "../protocol/keys.ts";
import { invoke } from "../run/gate/invoke.ts";
import type { Run } from "../run/run.ts";
import { openSideSandbox } from "../run/sandbox.ts";
import { runCode } from "../tools/code/run_code.ts";
import { shell } from "../tools/shell/tools.ts";
import { copyWorkspace } from "../workspace/copy.ts";
import { damageIn } from "./damage.ts";

export type Trial = EventOf<"trial.finished">;

export interface TrialProgram {
  language: "python" | "typescript" | "shell";
  code: string;
  files?: Record<string, string>;
}

const TRIAL_MS = 30_000;
const OUTPUT_CHARS = 4000;
const ERROR_CHARS = 700;
const NETWORK_CODE = /\b(import|from) (requests|urllib|httpx?|socket)\b|\bfetch\(/;

/** `retests` are run on the same copy once the program has worked. What they write does not count as its work. */
export function tryProgram(
  run: Run,
  key: StepKey<"trial.finished">,
  node: string,
  program: TrialProgram,
  retests: TrialProgram[] = [],
): Promise<Trial> {
  const fingerprint = run.fingerprint(program.code);
  return run.steps.step(key, () => runOnCopy(run, node, program, retests, key), fingerprint);
}

type TrialPlace = { key: CallKey; node: string };

/** A trial that is no step of its own. `name` names its large outputs. */
export async function runOnCopy(
  run: Run,
  node: string,
  program: TrialProgram,
  retests: TrialProgram[] = [],
  name = `node/${node}/inspection`,
): Promise<Trial> {
  const nothing = { type: "trial.finished", node, ms: 0, output: "", files: [], digest: "" } satisfies Trial;
  try {
    return { ...nothing, ...await outcomeOf(run, { key: name as CallKey, node }, program, retests) };
  } catch (error) {
    if (error instanceof ToolError) return { ...nothing, error: error.message };
    throw error;
  }
}

async function outcomeOf(
  run: Run,
  place: TrialPlace,
  program: TrialProgram,
  retests: TrialProgram[],
): Promise<Partial<Trial>> {
  const { workspace } = run.view;
  await using sandbox = await openSideSandbox(run, run.planned.grant);
  const changes = copyWorkspace(workspace, await Deno.realPath(run.service.settings.home), sandbox.workspace);
  const ran = await runIn(run, sandbox, place, program);
  const changed = changes();
  const damage = damageIn(changed.files, { before: workspace, after: sandbox.workspace, task: run.task.text ?? "" });
  const trial = { ...ran, ...changed, damage: damage && run.service.redactor.text(damage) };
  if (ran.error !== undefined || retests.length === 0) return trial;

  let error: string | undefined;
  for (const retest of retests) error ??= (await runIn(run, sandbox, place, retest)).error;
  return { ...trial, retest: { error } };
}

async function runIn(
  run: Run,
  sideSandbox: TemporarySandbox,
  place: TrialPlace,
  program: TrialProgram,
): Promise<Pick<Trial, "ms" | "output" | "error">> {
  const { redactor } = run.service;
  const { language, code } = program;
  const [tool, args] = language === "shell" ? [shell, { command: code }] : [runCode, { ...program }];
  const timeoutMs = Math.min(TRIAL_MS, run.nodeTimeoutMs());
  const { ms, output, stderr = "", error } = await invoke(run, {
    call: { ...place, tool: tool.name, args, generated: true, timeoutMs },
    tool,
    input: args,
    notes: [],
    begin: () => Promise.resolve(),
    sideSandbox,
  });
  // Python ends on what went wrong, and Deno begins with it. A command may say it anywhere.
  const reason = language === "python"
    ? stderr.trim().split("\n").at(-1)
    : language === "typescript"
    ? /^error: .*/m.exec(stderr)?.[0]
    : `${error}\n${excerpt(redactor.text(stderr || output).trim(), ERROR_CHARS)}`;
  const offlineHint = NETWORK_CODE.test(code) ? " (a trial has no network)" : "";
  return {
    ms,
    output: excerpt(redactor.text(output), OUTPUT_CHARS),
    error: error && redactor.text(error.startsWith("Exit status") && reason || error) + offlineHint,
  };
}
