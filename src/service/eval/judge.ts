/** Holds a run that has stopped against its task's expectation. The run itself never sees that. */
import { join } from "node:path";
import { openTemporarySandbox } from "../../../sandbox/temporary.ts";
import { sandboxSettingsFor } from "../../pipeline/run.ts";
import { ToolError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { canonical, finalNumber, oneLine } from "../../protocol/text.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import type { Service } from "../service.ts";
import type { EvalTask } from "./tasks.ts";

const REFUSAL = /\b(not|no|cannot|unable|missing|impossible)\b|n['’]t\b/i;
const CHECK_MS = 60_000;

export type Judged = Pick<RunView, "status" | "stop" | "files" | "workspace" | "request">;

/** Returns the first reason why the task is failed, if there is one. */
export async function judge(
  service: Service,
  task: EvalTask,
  run: Judged,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { status, stop, files } = run;
  const answer = stop?.answer ?? "";
  if (task.expect.cannot) return faultOfRefusal(task.expect.cannot, run);
  if (status !== "done") return stop?.error ?? `The run ended as ${status}.`;

  const fault = faultOfAnswer(task.expect, answer) ?? await faultOfFiles(service, task, run);
  if (fault) return fault;
  for (const { file, contains, command } of task.checks) {
    if (file && !(files.some(({ path }) => path === join(file)) && await read(service, run, file))) {
      return `${file} was not written.`;
    }
    if (contains && !answer.includes(contains)) return `The answer lacks "${contains}".`;
    if (command && !await succeeds(service, run, command, signal)) {
      return `The check \`${oneLine(command, 80)}\` failed.`;
    }
  }
}

/** Failing by accident is not enough: the user must learn why, and find nothing changed. */
function faultOfRefusal(reasons: string[], { status, stop, files }: Judged): string | undefined {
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

/** A given file that the expectation does not name must be as it was. */
async function faultOfFiles(service: Service, { files, expect }: EvalTask, run: Judged): Promise<string | undefined> {
  for (const [path, wanted] of Object.entries(expect.files ? { ...files, ...expect.files } : {})) {
    const text = await read(service, run, path);
    if (text === undefined ? wanted === null : wanted !== null && isSame(text, wanted)) continue;
    if (text === undefined) return `${path} is missing.`;
    return wanted === null ? `${path} is still there.` : `${path} is wrong: ${oneLine(JSON.stringify(text), 120)}`;
  }
}

function isSame(text: string, wanted: string | string[]): boolean {
  if (typeof wanted === "string") return canonical(text) === canonical(wanted);
  const sorted = (lines: string): string => canonical(lines).split("\n").sort().join("\n");
  return sorted(text) === sorted(wanted.join("\n"));
}

/** A model's code may have left a link or a pipe there. */
async function read({ settings: { home } }: Service, { workspace }: Judged, path: string): Promise<string | undefined> {
  try {
    const real = await (await openWorkspace(workspace, { home })).resolve(path, "read");
    return (await Deno.stat(real).catch(() => undefined))?.isFile ? await Deno.readTextFile(real) : undefined;
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
  }
}

async function succeeds({ settings }: Service, run: Judged, code: string, signal: AbortSignal): Promise<boolean> {
  const { home, env: hostEnv } = settings;
  const wish = {
    workspace: run.workspace,
    write: true,
    home,
    hostEnv,
    settings: sandboxSettingsFor(settings, run.request),
  };
  const sandbox = await openTemporarySandbox(wish, home, signal);
  const exit = await sandbox.exec({ language: "shell", code }, {
    timeoutMs: CHECK_MS,
    signal,
    onStdout() {},
    onStderr() {},
  }).finally(sandbox.close);
  return exit.code === 0 && !exit.limit;
}
