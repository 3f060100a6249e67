/** Which files a task is about, and how they are put before the model. */
import { basename, join } from "node:path";
import { paragraphs } from "../base/text.ts";
import { attachmentPaths } from "../context/attachments.ts";
import { fileNamesIn } from "../context/file_names.ts";
import { withoutPreviews } from "../context/previews.ts";
import { learnSecretsOnce } from "../run/credentials.ts";
import type { Assignment } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { markUntrusted } from "../run/untrusted.ts";

export const TABLE = /\.(csv|tsv|xlsx?|ods)$/i;

export interface ShownFile {
  path: string;
  text: string;
}

export interface Subjects {
  all: string[];
  attached: string[];
  /** Those that are attached, or that the task names. */
  named: string[];
  /** The named ones. If there are none, all, led by those whose paths share the most words with the task. */
  likely: string[];
  /** The named ones, or else those that lead `likely`. */
  likeliest: string[];
  /** Names in the task that no file has. */
  absent: string[];
}

export async function subjectsOf(run: Run, task: string): Promise<Subjects> {
  // Any of them may be shown to the model, with no tool call before it.
  await learnSecretsOnce(run);
  const all = filesUnder(run.view.workspace);
  const attached = await attachmentPaths(run);
  const mentioned = fileNamesIn(task).map((name) => join(name));
  const isNamed = (path: string): boolean =>
    mentioned.includes(path) || mentioned.includes(basename(path)) ||
    /[^\w./-]/.test(path) && task.includes(basename(path));
  const named = [...new Set([...attached, ...all.filter(isNamed)])];

  const asked = new Set(wordsIn(task));
  const shared = (path: string): number =>
    [...new Set(wordsIn(path))].filter((word) => word.length > 2 && asked.has(word)).length;
  const likely = named.length > 0 ? named : all.toSorted((a, b) => shared(b) - shared(a));
  const likeliest = likely.filter((path) => named.length > 0 || shared(path) === shared(likely[0] ?? ""));
  // Of a name with spaces, only the last word is found in the task.
  const isFound = (name: string): boolean =>
    named.some((path) =>
      path === name || path.endsWith(`/${name}`) || path.endsWith(name) && task.includes(basename(path))
    );
  const absent = mentioned.filter((name) => !isFound(name));
  return { all, attached, named, likely, likeliest, absent };
}

export function wordsIn(text: string): string[] {
  return text.normalize("NFKC").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** The folder is small, or no program would be tried. Links and hidden files are left out. */
function filesUnder(root: string, folder = ""): string[] {
  const entries = [...Deno.readDirSync(join(root, folder))].filter(({ name }) => !/^(\.|__pycache__$)/.test(name))
    .sort((a, b) => a.name < b.name ? -1 : 1);
  return [
    ...entries.filter(({ isFile }) => isFile).map(({ name }) => join(folder, name)),
    ...entries.filter(({ isDirectory }) => isDirectory).flatMap(({ name }) => filesUnder(root, join(folder, name))),
  ];
}

/** Puts files between the context and the task. With the date between them, a small model reads both worse. */
export async function withFiles(run: Run, { node, text }: Assignment, files: ShownFile[]): Promise<string> {
  const attached = await attachmentPaths(run);
  const rest = await withoutPreviews(run, text, files.map(({ path }) => path));
  const at = Math.max(0, rest.lastIndexOf(`Task: ${node.prompt}`));
  return paragraphs(
    rest.slice(0, at).trimEnd(),
    ...files.map(({ path, text }) => attached.includes(path) ? `The user attached:\n${markUntrusted(text)}` : text),
    rest.slice(at),
  );
}
