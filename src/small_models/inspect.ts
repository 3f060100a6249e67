/** Looks at the folder on a small model's behalf: what its files hold, and which of the task's commands fail. */
import { parse } from "node:path";
import { decode } from "../base/decode.ts";
import { withoutLastNewline } from "../base/text.ts";
import type { Inspection, Probe } from "../protocol/aids.ts";
import { keys } from "../protocol/keys.ts";
import type { Assignment } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { hasMask } from "../secrets/redact.ts";
import { inspect } from "../workspace/paths.ts";
import { SOURCE_FILE } from "./damage.ts";
import { describe, DESCRIBED_FILES, queryFor } from "./describe.ts";
import { convertDocuments, DOCUMENT } from "./documents.ts";
import { definitionsIn, programOf } from "./programs.ts";
import { subjectsOf, TABLE, withFiles } from "./subjects.ts";
import { asksForAnswer, type TaskKind } from "./task_kind.ts";
import { runOnCopy } from "./trial.ts";

const NAMED_CHARS = 400;
const UNNAMED_CHARS = 240;
const SOURCE_FILES = 3;
const SOURCE_CHARS = 4000;
const COMMANDS = 2;
const SCRIPT = /\.(py|sh)$/;
/** The shell's statuses for text that is no command. */
const NO_COMMAND = /^Exit status 12[67]\b/;

export async function inspectionFor(run: Run, assignment: Assignment, kind: TaskKind): Promise<Inspection> {
  const { node: { id: node }, attempt, text } = assignment;
  const key = keys.inspection(node, attempt);
  // A trace of format 1 has no such step.
  if (run.steps.replaying && !run.steps.peek(key)) return { text, named: [], columns: {}, sources: {}, failing: [] };
  const found = await run.steps.step(key, async () => {
    return { type: "folder.inspected", node, inspection: await inspectFolder(run, assignment, kind) };
  });
  return found.inspection;
}

async function inspectFolder(run: Run, assignment: Assignment, kind: TaskKind): Promise<Inspection> {
  const { node } = assignment;
  const subjects = await subjectsOf(run, node.prompt);
  const { all, attached, named, likely, absent } = subjects;
  const documents = await convertDocuments(run, [...new Set([...likely, ...all])]);

  const own = named.filter((path) => !attached.includes(path));
  const isOneEdit = kind === "edit" && absent.length === 0 && own.length === 1 && !own.some((it) => TABLE.test(it));
  const sources = await readSources(run, own.filter((path) => isOneEdit || SOURCE_FILE.test(path)), all);
  // What is in them only distracts from moving or counting files.
  const data = (kind === "files" ? named : likely).filter((path) => !sources.has(path)).slice(0, DESCRIBED_FILES);
  const startChars = named.length > 0 ? NAMED_CHARS : UNNAMED_CHARS;
  const described = await describe(run, node, documents, "for_programs", data, startChars);
  const failures = await failuresOf(run, node.id, [
    ...[...sources.keys()].filter((path) => named.includes(path) && SCRIPT.test(path)).map((script) => ({ script })),
    ...[...node.prompt.matchAll(/(?<!`)`([^`\n]+ [^`\n]+)`/g)].slice(0, COMMANDS).map(([, command = ""]) => ({
      command,
    })),
    ...node.checks.flatMap((check) => "command" in check && !check.command.includes("{{") ? [check] : []),
  ]);

  const nested = kind === "files" ? all.filter((path) => path.includes("/")).slice(0, DESCRIBED_FILES) : [];
  const shown = [
    ...nested[0] ? [{ path: "", text: `In its subfolders are files like: ${nested.join(", ")}` }] : [],
    ...described,
    ...[...sources].map(([path, source]) => ({ path, text: `${path}:\n\`\`\`\n${source}\n\`\`\`` })),
    ...failures.map(({ probe, error }) => ({ path: "", text: `${Object.values(probe)} fails with: ${error}` })),
  ];
  const text = await withFiles(run, assignment, shown);
  const mayRewrite = (kind === "edit" || failures.length > 0 && !asksForAnswer(kind)) && sources.size > 0 &&
    ![...sources.values()].some((source) => source.includes("```") || hasMask(source));
  return {
    text,
    query: await queryFor(run, assignment, kind, subjects, documents),
    rewrite: mayRewrite ? text : undefined,
    named: named.length === 0 && asksForAnswer(kind) ? data : named,
    columns: Object.fromEntries(described.map(({ path, columns }) => [path, columns])),
    matched: described.flatMap(({ matched }) => matched),
    sources: Object.fromEntries([...sources].map(([path, source]) => [path, definitionsIn(source)])),
    failing: failures.map(({ probe }) => probe),
    documents,
  };
}

/** These files, and the source files that they mention, if they are short enough to be shown whole. */
async function readSources(run: Run, paths: string[], all: string[]): Promise<Map<string, string>> {
  const workspace = await run.workspace();
  const sources = new Map<string, string>();
  const wanted = new Set(paths);
  for (const path of wanted) {
    const real = await workspace.resolve(path, "read").catch(() => undefined);
    if (!real || DOCUMENT.test(path) || (inspect(real)?.size ?? Infinity) > SOURCE_CHARS) continue;
    const decoded = decode(await Deno.readFile(real));
    if (typeof decoded !== "string") continue;
    const source = withoutLastNewline(run.service.redactor.text(decoded).replaceAll("\r\n", "\n"));
    if (sources.set(path, source).size === SOURCE_FILES || !SOURCE_FILE.test(path)) break;
    const words = new Set(source.match(/\w+/g));
    for (const other of all) if (SOURCE_FILE.test(other) && words.has(parse(other).name)) wanted.add(other);
  }
  return sources;
}

async function failuresOf(run: Run, node: string, probes: Probe[]): Promise<{ probe: Probe; error: string }[]> {
  const failures = [];
  for (const probe of probes) {
    const { error } = await runOnCopy(run, node, programOf(probe));
    if (error !== undefined && !NO_COMMAND.test(error)) failures.push({ probe, error });
  }
  return failures;
}
