/** What a small model is told of data files. Python describes them, with the helpers that will read them. */
import * as z from "zod";
import { parseJson } from "../base/json.ts";
import type { Inspection } from "../protocol/aids.ts";
import type { PromptNode } from "../protocol/plan.ts";
import type { Assignment } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { filesWanted } from "./ballots.ts";
import DESCRIBE_FILES from "./describe_files.py" with { type: "text" };
import { preludeOf } from "./programs.ts";
import { type Subjects, TABLE, withFiles } from "./subjects.ts";
import { asksForAnswer, type TaskKind } from "./task_kind.ts";
import { runOnCopy } from "./trial.ts";

export const DESCRIBED_FILES = 6;

const Description = z.object({
  path: z.string(),
  text: z.string(),
  columns: z.array(z.string()),
  matched: z.array(z.string()),
});

export async function describe(
  run: Run,
  node: PromptNode,
  documents: string | undefined,
  how: "for_programs" | "for_queries",
  paths: string[],
  ...more: number[]
): Promise<z.infer<typeof Description>[]> {
  if (paths.length === 0) return [];
  const given = [paths, node.prompt, ...more].map((value) => JSON.stringify(value)).join(", ");
  const code = `${preludeOf(documents)}import describe_files\ndescribe_files.${how}(${given})`;
  const { output } = await runOnCopy(run, node.id, {
    language: "python",
    code,
    files: { "describe_files.py": DESCRIBE_FILES },
  });
  return output.split("\n").flatMap((line) => Description.safeParse(parseJson(line)).data ?? []);
}

/** SQL can answer a question about tables, or make one new table or list from tables that the task names. */
export async function queryFor(
  run: Run,
  assignment: Assignment,
  kind: TaskKind,
  { named, likely, likeliest, absent }: Subjects,
  documents: string | undefined,
): Promise<Inspection["query"]> {
  const wanted = filesWanted(assignment.node);
  const [saveAs, another] = new Set([...absent, ...wanted]);
  const tables = likely.filter((path) => TABLE.test(path) && path !== saveAs).slice(0, DESCRIBED_FILES);
  const fits = saveAs === undefined
    ? asksForAnswer(kind)
    : !another && /\.(csv|tsv|txt)$/i.test(saveAs) && named.length > 0 && (kind === "write" || wanted.length > 0);
  // A query over some of the tables that are meant would look as sure as any.
  const hasAll = tables.length > 0 && likeliest.length <= DESCRIBED_FILES;
  if (!fits || !hasAll || !likeliest.every((path) => TABLE.test(path))) return undefined;
  const schemas = await describe(run, assignment.node, documents, "for_queries", tables);
  const isWhole = likeliest.every((path) => path === saveAs || schemas.some((it) => it.path === path));
  return isWhole ? { text: await withFiles(run, assignment, schemas), tables, saveAs } : undefined;
}
