/** Asked about a column that is not there, programs agree on another one. This finds that out before it is delivered. */
import { basename, parse } from "node:path";
import * as z from "zod";
import { exactObject } from "../base/json.ts";
import { oneLine } from "../base/text.ts";
import type { Inspection } from "../protocol/aids.ts";
import { keys, type ModelKey } from "../protocol/keys.ts";
import { readJson, userMessage } from "../run/ask_model.ts";
import type { Assignment } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { sampler } from "./ask_and_vote.ts";
import type { Solution } from "./forms.ts";
import { promptFor } from "./prompts.ts";
import { wordsIn } from "./subjects.ts";
import type { Trial } from "./trial.ts";

const Lookup = z.object({ thing: z.string(), column: z.string() });
const NONE = "none";
/** Such as row["fee"] or row.get("fee"). */
const CELL = /(?:[\w)\]]\[|\.get\()(["'])(.+?)\1/g;
const NO_COLUMN = /(?:has no column|KeyError:) '([^']+)'|no such column: (?:\w+\.)?(.+)/;
/** Two columns that are multiplied give a quantity that neither holds. */
const PRODUCT = /[a-z`"'\]]\)? ?\* ?\(?(?!from\b)[a-z`"]/i;

/** The refusal, if the solution reads another column in place of the one that the task means. `faults` are the other programs'. */
export async function refusalForColumns(
  run: Run,
  { node, role }: Assignment,
  { columns: byFile, matched = [] }: Inspection,
  { key, solution, trial, faults }: { key: ModelKey; solution: Solution; trial: Trial; faults: string[] },
): Promise<string | undefined> {
  const task = wordsOf(node.prompt);
  const isInTask = (name: string): boolean => task.includes(wordsOf(name).trimEnd());
  const all = Object.entries(byFile).filter(([, columns]) => columns.length > 0);
  const opened = all.filter(([path]) => wordsOf(solution.code).includes(wordsOf(parse(path).name)));
  const tables = opened.length > 0 ? opened : all;
  const columns = [...new Set(tables.flatMap(([, columns]) => columns))];
  const used = columnsUsed(solution, columns);
  const isMeant = (name: string): boolean => isInTask(name) || matched.includes(name);
  const onlyCopies = trial.files.length > 0 && used.length === columns.length;
  if (used.every(isMeant) || onlyCopies || PRODUCT.test(solution.code.replace(/select\s+(distinct\s+)?\*/gi, ""))) {
    return undefined;
  }

  const refusal = (asked: string): string =>
    `There is no column for "${oneLine(asked, 120)}". The columns are ${columns.join(", ")}.`;
  const isColumn = (name: string): boolean => columns.some((column) => wordsOf(column) === wordsOf(name));
  const sought = faults.flatMap((fault) => NO_COLUMN.exec(fault)?.slice(1).find(Boolean) ?? []).find((it) =>
    isInTask(it) && !isColumn(it)
  );
  if (sought) return refusal(sought);

  const listing = tables.map(([path, columns]) => `${basename(path)} has the columns: ${columns.join(", ")}`);
  const ask = sampler(run, {
    key: keys.columnCheck(key),
    role,
    profile: node.profile,
    node: node.id,
    stage: "execute",
    ...promptFor("column"),
    messages: [userMessage(run, `${listing.join("\n")}\nTask: ${node.prompt}`)],
    schema: exactObject({ thing: { type: "string" }, column: { type: "string", enum: [...columns, NONE] } }),
    maxTokens: 100,
  });
  const lacking = (found?: z.infer<typeof Lookup>): boolean => found?.column === NONE && !isColumn(found.thing);
  const found = readJson(await ask(1), Lookup);
  // About a column that is missing it is sure. About one under another name it wavers, so it is asked again.
  if (found) {
    return lacking(found) && lacking(readJson(await ask(2), Lookup) ?? found) ? refusal(found.thing) : undefined;
  }
  if (used.some(isInTask)) return undefined;
  return `Nothing shows that the column ${used.join(", ")} is what this means: "${
    oneLine(node.prompt, 200)
  }" Name the column.`;
}

function columnsUsed({ form, code }: Solution, columns: string[]): string[] {
  const mentions = form === "query"
    ? [wordsOf(code.replace(/'[^']*'|\bAS\s+\S+|\b(\w+ BY|FROM)\b/gi, ""))]
    : [...code.matchAll(CELL)].map(([, , name = ""]) => wordsOf(name));
  const isUsed = (words: string): boolean =>
    mentions.some((it) => form === "query" ? it.includes(words) : it === words);
  return columns.filter((name) => isUsed(wordsOf(name)));
}

function wordsOf(text: string): string {
  return ` ${wordsIn(text).join(" ")} `;
}
