import { dirname, resolve } from "node:path";
import { BudgetError, InputError } from "../../base/errors.ts";
import { bar, count, formatDuration, formatUsd, oneLine } from "../../base/text.ts";
import { readText } from "../../base/text_file.ts";
import * as evals from "../../service/evals.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { positiveInteger } from "../flags.ts";
import { type Output, toned } from "../output.ts";
import { addRunFlags, requestOf, type RunFlags } from "../run_flags.ts";
import { interruption } from "../terminal.ts";

type EvalFlags = RunFlags & Pick<evals.Evaluation, "baseline"> & { out?: string; limit?: number; parallel?: number };

const BAR_WIDTH = 24;

export default function define(command: CliCommand): void {
  const running = command
    .subcommand("run", 'run the tasks of a file (the word "run" may be left out)', "", { isDefault: true })
    .examples("eval chores.jsonl --model ollama/qwen3.5:4b --out results/qwen").handle(run)
    .argument("<file>", "one task a line, in JSON")
    .optionsGroup("Eval:")
    .option("--out <dir>", "keep the results and traces here, and go on with those that are there")
    .option("--limit <n>", "run only the first tasks", positiveInteger)
    .option("--parallel <n>", "run this many tasks at once (default: 1)", positiveInteger)
    .choiceFlag("--baseline <kind>", "measure a bare loop of tools, or one plain call", ["loop", "call"]);
  addRunFlags(running);
  command.subcommand("compare", "compare two results, task by task", "results/bare results/qwen").handle(compareResults)
    .jsonFlag().argument("<dir>", "a folder of results").argument("<other-dir>");
}

async function run(invocation: CliInvocation<EvalFlags>): Promise<number> {
  const { terminal: { out, err, cwd }, args: [file = ""], flags } = invocation;
  const request = requestOf(invocation);
  if (request.workspace ?? request.project ?? request.dryRun) {
    throw new InputError("An eval runs each task in a fresh folder. Leave out --workspace, --project and --dry-run.");
  }
  const tasks = evals.parseTasks(readText(file, "the eval file"), file).slice(0, flags.limit);
  const { baseline, parallel = 1 } = flags;
  const evaluation = { file, tasks, request, baseline, parallel, folder: flags.out && resolve(cwd, flags.out) };
  const moving = err.isTerminal && !flags.plain;
  const progress = (finished: evals.TaskResult[]): string =>
    `${bar(finished.length / tasks.length, BAR_WIDTH).padEnd(BAR_WIDTH, "░")} ${finished.length}/${tasks.length}`;
  const draw = (text: string): void => void (moving && err.partial(text, { over: true }));

  using interrupt = interruption();
  try {
    const { folder, results } = await evals.evaluate(await invocation.service(), evaluation, {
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
    const score = evals.scoreOf(results);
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

function compareResults({ terminal: { out }, args, flags }: CliInvocation): void {
  const [first = [], second = []] = args.map((path) => {
    const stored = evals.readResults(path.endsWith("results.jsonl") ? dirname(path) : path);
    if (!stored) throw new InputError(`${path} holds no results. Name a folder that \`agentcore eval\` wrote.`);
    return stored.results;
  });
  const comparison = evals.compare(first, second);
  const { fixed, broken, p_value } = comparison;
  if (comparison.first.total === 0) throw new InputError("The two results have no task in common.");
  if (flags.json) return out.json(comparison);
  printScores(out, [comparison.first, comparison.second], args);
  out.line();
  out.line(toned("good", `Fixed ${fixed.length}`), fixed.length > 0 ? `: ${fixed.join(", ")}` : "");
  out.line(toned("bad", `Broken ${broken.length}`), broken.length > 0 ? `: ${broken.join(", ")}` : "");
  out.line(`${p_value < 0.05 ? "Chance hardly explains" : "Chance may explain"} this (p = ${p_value.toPrecision(2)}).`);
}

function printScores(out: Output, scores: evals.Score[], names: string[] = []): void {
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const rows: Record<string, (score: evals.Score) => string> = {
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
