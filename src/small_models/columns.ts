/** Asked about a column that is not there, programs agree on another one. This finds that out before it is delivered. */
import * as z from "zod";
import { exactObject } from "../base/json.ts";
import { oneLine } from "../base/text.ts";
import type { Inspection } from "../protocol/aids.ts";
import { keys, type ModelKey } from "../protocol/keys.ts";
import { askModel, readJson, userMessage } from "../run/ask_model.ts";
import type { Assignment } from "../run/method.ts";
import type { Run } from "../run/run.ts";

const PROMPT = 'Answer in JSON. "asked" is the quantity or field that the task needs, in the task\'s own words. ' +
  '"same" is true only if the used columns hold that very thing.';
const Comparison = z.object({ asked: z.string(), same: z.boolean() });
const SCHEMA = exactObject({ asked: { type: "string" }, same: { type: "boolean" } });
/** Such as row["fee"] or row.get("fee"). */
const CELL = /(?:[\w)\]]\[|\.get\()(["'])(.+?)\1/g;
const NO_COLUMN = /(?:has no column|KeyError:) '([^']+)'/;

/** The refusal, if `code` reads another column in place of the one that the task means. `faults` are the other programs'. */
export async function refusalForColumns(
  run: Run,
  { node, role }: Assignment,
  { columns }: Inspection,
  { key, code, faults }: { key: ModelKey; code: string; faults: string[] },
): Promise<string | undefined> {
  const task = wordsOf(node.prompt);
  const isInTask = (name: string): boolean => task.includes(wordsOf(name).trimEnd());
  const quoted = new Set([...code.matchAll(CELL)].map(([, , name = ""]) => wordsOf(name)));
  const used = columns.filter((name) => quoted.has(wordsOf(name)));
  if (used.every(isInTask)) return undefined;

  const refusal = (asked: string): string =>
    `There is no column for "${oneLine(asked, 120)}". The columns are ${columns.join(", ")}.`;
  const isColumn = (name: string): boolean => columns.some((column) => wordsOf(column) === wordsOf(name));
  const sought = faults.flatMap((fault) => NO_COLUMN.exec(fault)?.[1] ?? []).find((it) =>
    isInTask(it) && !isColumn(it)
  );
  if (sought) return refusal(sought);

  const result = await askModel(run, {
    key: keys.columnCheck(key),
    role,
    profile: node.profile,
    node: node.id,
    stage: "execute",
    system: PROMPT,
    messages: [userMessage(run, `Task: ${node.prompt}\nUsed columns: ${used.join(", ")}`)],
    schema: SCHEMA,
    maxTokens: 100,
  });
  const compared = readJson(result, Comparison);
  if (compared) {
    return compared.same || isColumn(compared.asked) && used.some(isInTask) ? undefined : refusal(compared.asked);
  }
  if (used.some(isInTask)) return undefined;
  return `Nothing shows that the column ${used.join(", ")} is what this means: "${
    oneLine(node.prompt, 200)
  }" Name the column.`;
}

function wordsOf(text: string): string {
  return ` ${text.normalize("NFKC").toLowerCase().match(/[\p{L}\p{N}]+/gu)?.join(" ") ?? ""} `;
}
