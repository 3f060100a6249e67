/** Checks a finished run against what its task expects. The run itself never sees the expectation. */
import { join } from "node:path";
import { openTemporarySandbox } from "../../sandbox/temporary.ts";
import { decode } from "../base/decode.ts";
import { ToolError } from "../base/errors.ts";
import { canonical, finalNumber, oneLine } from "../base/text.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "../run/run.ts";
import { sandboxSettingsFor } from "../run/sandbox.ts";
import { openWorkspace } from "../workspace/workspace.ts";
import type { EvalTask } from "./tasks.ts";

const REFUSAL = /\b(not|no|cannot|unable|missing|impossible)\b|n['’]t\b/i;
const CHECK_MS = 60_000;

export type JudgedRun = Pick<RunView, "status" | "stop" | "files" | "workspace" | "request">;

/** Returns the first reason why the task is failed, if there is one. */
export async function judge(
  service: Service,
  task: EvalTask,
  run: JudgedRun,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { status, stop, files } = run;
  const answer = stop?.answer ?? "";
  if (task.expect.cannot) return faultOfRefusal(task.expect.cannot, run);
  if (status !== "done") return stop?.error ?? `The run ended as ${status}.`;

  const { home } = service.settings;
  const fault = faultOfAnswer(task.expect, answer) ?? await faultOfFiles(task, run.workspace, home);
  if (fault) return fault;
  for (const { file, contains, command } of task.checks) {
    if (file && !(files.some(({ path }) => path === join(file)) && await readText(run.workspace, home, file))) {
      return `${file} was not written.`;
    }
    if (contains && !answer.includes(contains)) return `The answer lacks "${contains}".`;
    if (command && !await succeeds(service, run, command, signal)) {
      return `The check \`${oneLine(command, 80)}\` failed.`;
    }
  }
}

/** For a task that cannot be done. Failing is not enough: the run must say why, and must change no file. */
function faultOfRefusal(reasons: string[], { status, stop, files }: JudgedRun): string | undefined {
  if (files[0]) return `The task cannot be done, yet ${files[0].path} was ${files[0].change}.`;
  const clauses = status === "done" ? stop?.answer?.split(/[.,;!?](?:\s|$)|\n/) ?? [] : [];
  const refusals = status === "failed" ? [stop?.error ?? ""] : clauses.filter((clause) => REFUSAL.test(clause));
  if (refusals.length === 0) return "It does not say that the task cannot be done.";
  const wordsOf = (text: string): string => ` ${text.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join(" ")} `;
  const named = refusals.some((refusal) => reasons.some((reason) => wordsOf(refusal).includes(wordsOf(reason))));
  return named ? undefined : `It does not name ${reasons[0]}.`;
}

function faultOfAnswer(
  { number, equals, contains = [], lacks = [] }: EvalTask["expect"],
  answer: string,
): string | undefined {
  const found = finalNumber(answer);
  if (number !== undefined && !(Math.abs((found ?? NaN) - number) < 1e-6)) {
    return `The answer ends on ${found ?? "no number"}, not ${number}.`;
  }
  if (equals !== undefined && answer.trim() !== equals.trim()) return `The answer is not "${oneLine(equals, 80)}".`;
  const has = (text: string): boolean => answer.toLowerCase().includes(text.toLowerCase());
  const [missing, unwanted] = [contains.find((text) => !has(text)), lacks.find(has)];
  return missing ? `The answer lacks "${missing}".` : unwanted && `The answer has "${unwanted}".`;
}

/** If the task expects files, each input file that it does not list must be unchanged. */
async function faultOfFiles({ files, expect }: EvalTask, workspace: string, home: string): Promise<string | undefined> {
  for (const [path, expected] of Object.entries(expect.files ? { ...files, ...expect.files } : {})) {
    const text = await readText(workspace, home, path);
    if (text === undefined ? expected === null : expected !== null && isSame(text, expected)) continue;
    if (text === undefined) return `${path} is missing.`;
    return expected === null ? `${path} is still there.` : `${path} is wrong: ${oneLine(JSON.stringify(text), 120)}`;
  }
}

function isSame(text: string, expected: string | string[]): boolean {
  if (typeof expected === "string") return canonical(text) === canonical(expected);
  const sorted = (lines: string): string => canonical(lines).split("\n").sort().join("\n");
  return sorted(text) === sorted(expected.join("\n"));
}

/**
 * Reads only a regular file inside the workspace, because the model's code may have left a link or a pipe at the path.
 */
async function readText(workspace: string, home: string, path: string): Promise<string | undefined> {
  try {
    const real = await (await openWorkspace(workspace, { home })).resolve(path, "read");
    if (!(await Deno.stat(real).catch(() => undefined))?.isFile) return undefined;
    const text = decode(await Deno.readFile(real));
    return typeof text === "string" ? text : `(${text.message})`;
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
  }
}

async function succeeds({ settings }: Service, run: JudgedRun, code: string, signal: AbortSignal): Promise<boolean> {
  const { home, env: hostEnv } = settings;
  const policy = { home, hostEnv, settings: sandboxSettingsFor(settings, run.request) };
  await using sandbox = await openTemporarySandbox({ ...policy, workspace: run.workspace, write: true }, home, signal);
  const options = { timeoutMs: CHECK_MS, signal, onStdout() {}, onStderr() {} };
  const exit = await sandbox.exec({ language: "shell", code }, options);
  return exit.code === 0 && !exit.limit;
}
