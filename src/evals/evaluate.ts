/** Runs each task of an eval in a fresh workspace, judges it, and keeps the result. */
import { createHash } from "node:crypto";
import { dirname, join, parse } from "node:path";
import { BudgetError, InputError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { cancelRun } from "../lifecycle/control.ts";
import type { Watch } from "../lifecycle/drive.ts";
import { startRun } from "../lifecycle/start.ts";
import { exportTrace } from "../lifecycle/trace.ts";
import { NO_MODEL } from "../models/router.ts";
import type { Entry } from "../protocol/events.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "../run/run.ts";
import { scratchWorkspace } from "../users/roles.ts";
import { copyFolder, folderOf, strayChange } from "./folder.ts";
import { judge } from "./judge.ts";
import { readResults, ResultsFolder, type TaskResult } from "./results.ts";
import type { EvalTask } from "./tasks.ts";

export interface Evaluation {
  file: string;
  tasks: EvalTask[];
  /** The flags of each run. */
  request: RunRequest;
  /** What to measure in place of the pipeline: a bare loop of tools, or one plain call. */
  baseline?: "loop" | "call";
  folder?: string;
  parallel: number;
}

export interface EvalWatch extends Pick<Watch, "onEntry"> {
  signal: AbortSignal;
  onStart(folder: string, finished: TaskResult[]): void;
  onResult(result: TaskResult, finished: TaskResult[]): void;
}

/** Returns the results in the order of the tasks. Some are missing if it was interrupted. */
export async function evaluate(
  service: Service,
  evaluation: Evaluation,
  watch: EvalWatch,
): Promise<{ folder: string; results: TaskResult[] }> {
  const { tasks } = evaluation;
  // A missing folder is reported before any task is paid for.
  for (const task of tasks) if (task.folder !== undefined) folderOf(evaluation.file, task.folder);
  const setup = setupOf(service, evaluation);
  using folder = new ResultsFolder(evaluation.folder ?? defaultFolder(service, evaluation, setup), setup, tasks.length);
  watch.onStart(folder.path, folder.results);

  const finished = new Set(folder.results.map(({ id }) => id));
  const waiting = tasks.filter(({ id }) => !finished.has(id));
  const failure = new AbortController();
  const signal = AbortSignal.any([watch.signal, failure.signal]);
  async function work(): Promise<void> {
    for (let task; !signal.aborted && (task = waiting.shift());) {
      const result = await runTask(service, evaluation, task, { ...watch, signal });
      watch.onResult(folder.add(result, await exportTrace(service, result.run)), folder.results);
    }
  }
  const workers = Math.min(evaluation.parallel, waiting.length);
  await Promise.all(Array.from({ length: workers }, () => work().catch((error) => failure.abort(error))));
  if (!watch.signal.aborted) failure.signal.throwIfAborted();

  const results = new Map(folder.results.map((result) => [result.id, result]));
  return { folder: folder.path, results: tasks.flatMap(({ id }) => results.get(id) ?? []) };
}

/**
 * A hash of what is measured. It leaves out API keys, the daily and monthly caps and the current folder, which do not
 * affect the results.
 */
function setupOf({ settings }: Service, { tasks, request, baseline }: Evaluation): string {
  const { env: _, providers: __, budget, ...rest } = settings;
  const measured = [tasks, { ...request, cwd: undefined, yes: undefined }, baseline, rest, budget.per_run];
  return createHash("sha256").update(JSON.stringify(measured)).digest("hex").slice(0, 8);
}

/**
 * The folder of an unfinished eval with the same setup, so that running the command again continues it. Otherwise a new
 * folder.
 */
function defaultFolder({ settings }: Service, { file, tasks }: Evaluation, setup: string): string {
  for (let time = 1;; time++) {
    const folder = join(settings.home, "evals", `${parse(file).name}-${setup}-${time}`);
    if ((readResults(folder)?.results.length ?? 0) < tasks.length) return folder;
  }
}

async function runTask(
  service: Service,
  evaluation: Evaluation,
  task: EvalTask,
  { signal, onEntry }: EvalWatch,
): Promise<Omit<TaskResult, "trace">> {
  const cwd = await scratchWorkspace(service);
  const given = task.folder === undefined ? [] : copyFolder(folderOf(evaluation.file, task.folder), cwd);
  for (const [name, content] of Object.entries(task.files)) {
    await Deno.mkdir(dirname(join(cwd, name)), { recursive: true });
    await Deno.writeTextFile(join(cwd, name), content);
  }
  // The run sees none of the user's projects, workspace or memories, and no task learns from another.
  const isolated: Service = {
    ...service,
    settings: { ...service.settings, workspace: undefined, memory_tokens: 0 },
    projects: task.project
      ? [{ ...task.project, path: cwd, requires_file: false, secrets: [], local_only: false }]
      : [],
  };
  const startedAt = service.clock.now();
  const request = { ...requestFor(evaluation, task), cwd, yes: true };
  const view = await startRun(isolated, request, { attended: false, signal, onEntry });
  const seconds = (service.clock.now() - startedAt) / 1000;
  if (view.status === "waiting" || view.status === "interrupted") await cancelRun(service, view.id);
  signal.throwIfAborted();
  const entries = await service.store.journal.read(view.id);
  checkWasTried(view, entries);

  const reason = await judge(service, task, view, signal) ?? strayChange(task, given, view);
  const charges = entries.flatMap((entry) => entry.type === "model.charged" ? Object.values(entry.usage) : []);
  return {
    id: task.id,
    passed: reason === undefined,
    reason: reason === undefined ? null : service.redactor.text(reason),
    status: view.status,
    answer: view.stop?.answer === undefined ? null : excerpt(view.stop.answer, 2000),
    run: view.id,
    model_calls: view.modelCalls,
    tokens: charges.reduce((sum, tokens) => sum + tokens, 0),
    cost_usd: view.costUsd,
    seconds,
  };
}

/**
 * Stops the eval if a task had no fair try, which must not be scored as a failure: there is no usable model, or the
 * daily or monthly cap is reached. A task that used up its own budget was tried, and has failed.
 */
function checkWasTried({ status, stop }: RunView, entries: Entry[]): void {
  const modelIsMisconfigured = stop?.badInput &&
    entries.some((entry) => entry.type === "model.finished" && entry.badInput);
  if (stop?.error === NO_MODEL || modelIsMisconfigured) throw new InputError(stop?.error ?? "");
  if (status === "budget" && !stop?.budgetOf) throw new BudgetError(stop?.error ?? "");
}

function requestFor({ request, baseline }: Evaluation, { task }: EvalTask): RunRequest {
  if (!baseline) return { ...request, task };
  const bare = {
    selfConsistency: 1,
    toolVote: false,
    strictJson: false,
    codeCheck: false,
    ...request,
    aids: false,
    audit: false,
  };
  if (baseline === "loop") return { ...bare, task, mode: "direct" };
  const nodes = [{ id: "task", prompt: task, tools: [], needs: [], checks: [] }];
  return { ...bare, plan: { goal: task, network: [], nodes } };
}
