/** Looks at the folder on a small model's behalf: what its files hold, and which of the task's commands fail. */
import { basename, dirname, join, parse } from "node:path";
import * as z from "zod";
import { messageOf } from "../base/errors.ts";
import { parseJson } from "../base/json.ts";
import { paragraphs } from "../base/text.ts";
import { attachmentPaths } from "../context/attachments.ts";
import { fileNamesIn } from "../context/file_names.ts";
import { peekFile } from "../context/peek.ts";
import { previews } from "../context/previews.ts";
import type { Inspection, Probe } from "../protocol/aids.ts";
import { keys } from "../protocol/keys.ts";
import type { Assignment } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { markUntrusted } from "../run/untrusted.ts";
import { inspect } from "../workspace/paths.ts";
import { SOURCE_FILE } from "./damage.ts";
import DESCRIBE_FILES from "./describe_files.py" with { type: "text" };
import { definitionsIn, preludeOf, programOf } from "./programs.ts";
import { runOnCopy } from "./trial.ts";

const DESCRIBED_FILES = 6;
const NAMED_CHARS = 400;
const UNNAMED_CHARS = 160;
const SOURCE_FILES = 3;
const SOURCE_CHARS = 4000;
const COMMANDS = 2;
const DOCUMENTS = 40;
const DOCUMENT = /\.(pdf|docx?|xlsx?|ods|odt|eml|msg|mbox)$/i;
const SCRIPT = /\.(py|sh)$/;
/** The shell's statuses for text that is no command. */
const NO_COMMAND = /^Exit status 12[67]\b/;

const Description = z.object({ path: z.string(), text: z.string(), columns: z.array(z.string()) });

export async function inspectionFor(run: Run, assignment: Assignment): Promise<Inspection> {
  const { node: { id: node }, attempt, text } = assignment;
  const key = keys.inspection(node, attempt);
  if (run.steps.replaying && !run.steps.peek(key)) return { text, named: [], columns: [], sources: {}, failing: [] };
  const found = await run.steps.step(key, async () => {
    return { type: "folder.inspected", node, inspection: await inspectFolder(run, assignment) };
  });
  return found.inspection;
}

async function inspectFolder(run: Run, { node, text }: Assignment): Promise<Inspection> {
  const all = filesUnder(run.view.workspace);
  const attached = await attachmentPaths(run);
  const mentioned = fileNamesIn(node.prompt).map((name) => join(name));
  const isNamed = (path: string): boolean =>
    mentioned.includes(path) || mentioned.includes(basename(path)) ||
    /[^\w./-]/.test(path) && node.prompt.includes(basename(path));
  const named = [...new Set([...attached, ...all.filter(isNamed)])];
  const documents = await convertDocuments(run, [...new Set([...named, ...all])]);

  const sources = await readSources(run, named.filter((path) => !attached.includes(path)), all);
  const data = (named.length > 0 ? named : all).filter((path) => !sources.has(path)).slice(0, DESCRIBED_FILES);
  const described = await describe(run, node.id, data, documents, named.length > 0 ? NAMED_CHARS : UNNAMED_CHARS);
  const failures = await failuresOf(run, node.id, [
    ...[...sources.keys()].filter((path) => named.includes(path) && SCRIPT.test(path)).map((script) => ({ script })),
    ...[...node.prompt.matchAll(/(?<!`)`([^`\n]+ [^`\n]+)`/g)].slice(0, COMMANDS).map(([, command = ""]) => ({
      command,
    })),
    ...node.checks.flatMap((check) => "command" in check && !check.command.includes("{{") ? [check] : []),
  ]);

  // These descriptions take the place of the context's previews of the same files.
  const shown = [...described.map(({ path }) => path), ...sources.keys()];
  const replaced = (await previews(run)).filter((it) => shown.some((path) => it.split("\n")[0]?.endsWith(`${path}:`)));
  return {
    text: paragraphs(
      ...described.map(({ path, text }) =>
        attached.includes(path) ? `The user attached:\n${markUntrusted(text)}` : text
      ),
      ...[...sources].map(([path, source]) => `${path}:\n${source}`),
      ...failures.map(({ probe, error }) => `${Object.values(probe)} fails with: ${error}`),
      replaced.reduce((rest, preview) => rest.replace(`\n\n${preview}`, ""), text),
    ),
    named,
    columns: [...new Set(described.flatMap(({ columns }) => columns))],
    sources: Object.fromEntries([...sources].map(([path, source]) => [path, definitionsIn(source)])),
    failing: failures.map(({ probe }) => probe),
    documents,
  };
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

/** Python alone cannot read them, so their text is stored where the helpers look for it. Returns that folder. */
async function convertDocuments(run: Run, paths: string[]): Promise<string | undefined> {
  let stored: string | undefined;
  for (const path of paths.filter((path) => DOCUMENT.test(path)).slice(0, DOCUMENTS)) {
    const real = await (await run.workspace()).resolve(path, "read").catch(() => undefined);
    if (!real || !inspect(real)?.isFile) continue;
    const bytes = await Deno.readFile(real);
    const name = `document-${new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex()}`;
    const { documentText } = await import("../tools/documents/document_text.ts");
    try {
      const text = await documentText(bytes, { name: path, signal: run.signal });
      if (text !== undefined) stored = run.storeText(name, text);
    } catch (error) {
      run.signal.throwIfAborted();
      stored = run.storeText(`${name}.error`, messageOf(error));
    }
  }
  return stored && dirname(stored);
}

/** The named source files, and those that they mention, if they are short enough to be shown whole. */
async function readSources(run: Run, named: string[], all: string[]): Promise<Map<string, string>> {
  const workspace = await run.workspace();
  const sources = new Map<string, string>();
  const wanted = new Set(named.filter((path) => SOURCE_FILE.test(path)));
  for (const path of wanted) {
    const isShort = (inspect(join(workspace.root, path))?.size ?? Infinity) <= SOURCE_CHARS;
    const source = isShort ? await peekFile(workspace, run.service.redactor, path, 2 * SOURCE_CHARS) : undefined;
    if (source === undefined) continue;
    if (sources.set(path, source).size === SOURCE_FILES) break;
    const words = new Set(source.match(/\w+/g));
    for (const other of all) if (SOURCE_FILE.test(other) && words.has(parse(other).name)) wanted.add(other);
  }
  return sources;
}

async function describe(
  run: Run,
  node: string,
  paths: string[],
  documents: string | undefined,
  startChars: number,
): Promise<z.infer<typeof Description>[]> {
  if (paths.length === 0) return [];
  const code = `${preludeOf(documents)}import describe_files\ndescribe_files.describe(${
    JSON.stringify(paths)
  }, ${startChars})`;
  const { output } = await runOnCopy(run, node, {
    language: "python",
    code,
    files: { "describe_files.py": DESCRIBE_FILES },
  });
  return output.split("\n").flatMap((line) => Description.safeParse(parseJson(line)).data ?? []);
}

async function failuresOf(run: Run, node: string, probes: Probe[]): Promise<{ probe: Probe; error: string }[]> {
  const failures = [];
  for (const probe of probes) {
    const { error } = await runOnCopy(run, node, programOf(probe));
    if (error !== undefined && !NO_COMMAND.test(error)) failures.push({ probe, error });
  }
  return failures;
}
