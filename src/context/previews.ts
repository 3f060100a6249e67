/** The start of each file that the user named or attached, which saves a model from guessing at its columns. */
import type { Run } from "../run/run.ts";
import { markUntrusted } from "../run/untrusted.ts";
import { attachmentPaths } from "./attachments.ts";
import { fileNamesIn } from "./file_names.ts";
import { peekFile } from "./peek.ts";

const PREVIEWED_FILES = 3;
const PREVIEW_CHARS = 500;
/** Enough to show a table's columns. A small model that sees all the rows adds them up in its head, wrongly. */
const PREVIEW_LINES = 4;
const ROWS = /\.(csv|tsv|log|jsonl)$/i;
/** Code is of use only whole. */
const SOURCE = /\.(py|[jt]s|sh)$/i;
export const SOURCE_CHARS = 2000;

export async function previews(run: Run): Promise<string[]> {
  const workspace = await run.workspace();
  const peek = (path: string): Promise<string | undefined> => {
    const maxChars = SOURCE.test(path) ? SOURCE_CHARS : PREVIEW_CHARS;
    return peekFile(workspace, run.service.redactor, path, maxChars, ROWS.test(path) ? PREVIEW_LINES : undefined);
  };
  const attached = await attachmentPaths(run);
  const named = run.options.aids === false ? [] : fileNamesIn(run.task.text ?? "");

  const shown: string[] = [];
  for (const path of named.filter((path) => !attached.includes(path))) {
    const start = shown.length < PREVIEWED_FILES ? await peek(path) : undefined;
    if (start !== undefined) shown.push(`${path}:\n${start}`);
  }
  for (const path of attached) shown.push(`The user attached ${path}:\n${markUntrusted(await peek(path) ?? "")}`);
  return shown;
}

/** For a message that shows these files in another way. */
export async function withoutPreviews(run: Run, message: string, paths: string[]): Promise<string> {
  const replaced = (await previews(run)).filter((it) =>
    paths.some((path) => path && it.split("\n")[0]?.endsWith(`${path}:`))
  );
  return replaced.reduce((rest, preview) => rest.replace(`\n\n${preview}`, ""), message);
}
