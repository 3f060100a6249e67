/** An eval's folder: results.jsonl, with a header and then a line for each finished task, and a trace of each run. */
import { join } from "node:path";
import * as z from "zod";
import { explainFileError } from "../base/text_file.ts";
import { parseJson } from "../base/json.ts";
import { InputError } from "../base/errors.ts";
import { printableJson } from "../base/terminal_text.ts";

const FORMAT = "agentcore-eval";
const VERSION = 1;
const FILE = "results.jsonl";

const ResultsHeader = z.object({
  format: z.literal(FORMAT),
  version: z.number(),
  /** A digest of the tasks, flags and settings. Results of another setup must not be mixed in. */
  setup: z.string(),
  total: z.number(),
});
type ResultsHeader = z.infer<typeof ResultsHeader>;

const TaskResult = z.object({
  id: z.string(),
  passed: z.boolean(),
  reason: z.string().nullable(),
  /** The run's status, so "done" with `passed` false is a wrong result that was delivered. */
  status: z.string(),
  answer: z.string().nullable(),
  run: z.string(),
  trace: z.string(),
  model_calls: z.number(),
  tokens: z.number(),
  cost_usd: z.number(),
  seconds: z.number(),
});
export type TaskResult = z.infer<typeof TaskResult>;

/** Returns undefined if the folder has no results. A last line that a crash cut short is ignored. */
export function readResults(folder: string): { header: ResultsHeader; results: TaskResult[] } | undefined {
  const path = join(folder, FILE);
  let text: string;
  try {
    text = Deno.readTextFileSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw new InputError(`Cannot read ${path}: ${explainFileError(error)}.`);
  }
  const lines = text.split("\n").map((line, index) => ({ line: line.trim(), place: `${path}:${index + 1}` }));
  if (parseJson(lines.at(-1)?.line ?? "") === undefined) lines.pop();
  const [first, ...rest] = lines.filter(({ line }) => line !== "");
  if (!first) return undefined;
  const header = ResultsHeader.safeParse(parseJson(first.line)).data;
  if (!header) throw new InputError(`${path} is not the result of an eval.`);
  if (header.version > VERSION) throw new InputError(`${path} was written by a newer agentcore.`);
  const results = rest.map(({ line, place }) => {
    const result = TaskResult.safeParse(parseJson(line)).data;
    if (!result) throw new InputError(`${place}: This line is not the result of a task.`);
    return result;
  });
  return { header, results };
}

export class ResultsFolder implements Disposable {
  readonly results: TaskResult[];
  readonly #lock: Deno.FsFile;

  constructor(readonly path: string, setup: string, total: number) {
    try {
      Deno.mkdirSync(join(path, "traces"), { recursive: true, mode: 0o700 });
      this.#lock = Deno.openSync(join(path, "traces"));
    } catch (error) {
      throw new InputError(`Cannot keep results in ${path}: ${explainFileError(error)}.`);
    }
    using onError = new DisposableStack();
    onError.use(this.#lock);
    if (!this.#lock.tryLockSync(true)) throw new InputError(`Another eval is writing to ${path}.`);
    const stored = readResults(path);
    if (stored && stored.header.setup !== setup) {
      throw new InputError(
        `${path} holds an eval of other tasks, flags or settings. Choose another folder with --out.`,
      );
    }
    this.results = stored?.results ?? [];
    const lines = [{ format: FORMAT, version: VERSION, setup, total }, ...this.results].map(asLine);
    Deno.writeTextFileSync(join(path, `${FILE}.new`), lines.join(""));
    Deno.renameSync(join(path, `${FILE}.new`), join(path, FILE));
    onError.move();
  }

  add(outcome: Omit<TaskResult, "trace">, trace: string): TaskResult {
    const result = {
      ...outcome,
      trace: join("traces", `${outcome.id.replace(/[^\w-]/g, "_").slice(0, 80)}.${outcome.run}.jsonl`),
    };
    Deno.writeTextFileSync(join(this.path, result.trace), trace, { mode: 0o600 });
    Deno.writeTextFileSync(join(this.path, FILE), asLine(result), { append: true });
    this.results.push(result);
    return result;
  }

  [Symbol.dispose](): void {
    this.#lock.close();
  }
}

function asLine(value: unknown): string {
  return `${printableJson(value)}\n`;
}
