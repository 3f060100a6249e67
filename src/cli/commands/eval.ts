import { dirname, resolve } from "node:path";
import { readText } from "../../config/text_file.ts";
import { BudgetError, InputError } from "../../protocol/errors.ts";
import { bar, count, formatDuration, formatUsd, oneLine } from "../../protocol/text.ts";
import { evaluate, type Evaluation } from "../../service/eval/evaluate.ts";
import { readResults, type TaskResult } from "../../service/eval/results.ts";
import * as statistics from "../../service/eval/statistics.ts";
import { parseTasks } from "../../service/eval/tasks.ts";
import { EXIT, type Invocation } from "../invocation.ts";
import { type Output, toned } from "../output.ts";
import { interruption } from "../terminal.ts";
import { requestOf, type RunFlags } from "./run.ts";

type Flags = RunFlags & Pick<Evaluation, "baseline"> & { out?: string; limit?: number; parallel?: number };

const BAR_WIDTH = 24;

export async function run(invocation: Invocation<Flags>): Promise<number> {
  const { terminal: { out, err, cwd }, args: [file = ""], flags } = invocation;
  const request = requestOf(invocation);
  if (request.workspace ?? request.project ?? request.dryRun) {
    throw new InputError("An eval runs each task in a fresh folder. Leave out --workspace, --project and --dry-run.");
  }
  const tasks = parseTasks(readText(file, "the eval file"), file).slice(0, flags.limit);
  const { baseline, parallel = 1 } = flags;
  const evaluation = { file, tasks, request, baseline, parallel, folder: flags.out && resolve(cwd, flags.out) };
  const moving = err.isTerminal && !flags.plain;
  const progress = (finished: TaskResult[]): string =>
    `${bar(finished.length / tasks.length, BAR_WIDTH).padEnd(BAR_WIDTH, "░")} ${finished.length}/${tasks.length}`;
  const draw = (text: string): void => void (moving && err.partial(text, { over: true }));

  using interrupt = interruption();
  try {
    const { folder, results } = await evaluate(await invocation.service(), evaluation, {
      signal: interrupt.signal,
      onEntry: flags.events ? (entry) => out.json(entry, { compact: true }) : undefined,
      onStart(folder, finished) {
        err.line(toned("quiet", `Results go to ${folder}${finished.length ? `, which has ${finished.length}` : ""}`));
        draw(progress(finished));
      },
      onResult({ id, passed, reason }, finished) {
        draw("");
        const counter = toned("quiet", moving ? "" : `${progress(finished)} `);
        err.line(
          counter,
          toned(passed ? "good" : "bad", passed ? "✓" : "✗"),
          ` ${id}  `,
          toned("quiet", oneLine(reason ?? "", 120)),
        );
        draw(progress(finished));
      },
    }).finally(() => draw(""));
    const finished = results.length === tasks.length;
    const score = statistics.scoreOf(results);
    if (flags.json) out.json({ ...score, finished, folder, results });
    else printScores(flags.events ? err : out, [score]);
    if (!finished) err.line(toned("warning", "Interrupted. The same command goes on from here."));
    return finished ? EXIT.done : EXIT.interrupted;
  } catch (error) {
    if (!(error instanceof BudgetError)) throw error;
    err.line(toned("warning", `${error.message} The same command goes on from here.`));
    return EXIT.budget;
  }
}

export function compare({ terminal: { out }, args, flags }: Invocation): void {
  const [first = [], second = []] = args.map((path) => {
    const stored = readResults(path.endsWith("results.jsonl") ? dirname(path) : path);
    if (!stored) throw new InputError(`${path} holds no results. Name a folder that \`agentcore eval\` wrote.`);
    return stored.results;
  });
  const comparison = statistics.compare(first, second);
  const { fixed, broken, p_value } = comparison;
  if (comparison.first.total === 0) throw new InputError("The two results have no task in common.");
  if (flags.json) return out.json(comparison);
  printScores(out, [comparison.first, comparison.second], args);
  out.line();
  out.line(toned("good", `Fixed ${fixed.length}`), fixed.length > 0 ? `: ${fixed.join(", ")}` : "");
  out.line(toned("bad", `Broken ${broken.length}`), broken.length > 0 ? `: ${broken.join(", ")}` : "");
  out.line(`${p_value < 0.05 ? "Chance hardly explains" : "Chance may explain"} this (p = ${p_value.toPrecision(2)}).`);
}

function printScores(out: Output, scores: statistics.Score[], names: string[] = []): void {
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const rows: Record<string, (score: statistics.Score) => string> = {
    "Passed": ({ passed, total }) => `${passed} of ${total} (${percent(passed / total || 0)})`,
    "95% interval": ({ interval }) => interval.map(percent).join(" to "),
    "Wrong but delivered": ({ delivered, delivered_wrong }) => `${delivered_wrong} of ${delivered}`,
    "Model": ({ model_calls, tokens }) => `${count(model_calls, "call")}, ${count(tokens, "token")}`,
    "Cost": ({ cost_usd }) => formatUsd(cost_usd),
    "Time": ({ seconds }) => formatDuration(seconds * 1000),
  };
  out.table([
    ...names.length > 0 ? [["", ...names].map((name) => toned("heading", name))] : [],
    ...Object.entries(rows).map(([label, cell]) => [toned("quiet", label), ...scores.map(cell)]),
  ]);
}
