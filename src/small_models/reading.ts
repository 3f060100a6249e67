/** A small model finds a fact in a text that it is shown, but cannot write the program that would find it. */
import { peekFile } from "../context/peek.ts";
import type { EventOf } from "../protocol/events.ts";
import { keys } from "../protocol/keys.ts";
import type { Assignment } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { type ShownFile, subjectsOf, TABLE, withFiles } from "./subjects.ts";
import type { TaskKind } from "./task_kind.ts";

const MAX_CHARS = 10_000;
/** Few enough for any script to fit the window. */
const CHARS_PER_TOKEN = 2;
const RECORDS = /\.(jsonl?|log)$/i;
const PROSE = /\.(pdf|docx?|eml|msg)$/i;

type Reading = EventOf<"files.read">;

export function readingFor(run: Run, assignment: Assignment, kind: TaskKind): Promise<Reading> {
  const { node: { id: node }, attempt } = assignment;
  return run.steps.step(keys.reading(node, attempt), async () => {
    return { type: "files.read", node, ...await readFor(run, assignment, kind) };
  });
}

async function readFor(run: Run, assignment: Assignment, kind: TaskKind): Promise<Omit<Reading, "type" | "node">> {
  const { likely, likeliest, named, absent } = await subjectsOf(run, assignment.node.prompt);
  const isData = (path: string): boolean => TABLE.test(path) || RECORDS.test(path);
  // A figure in a letter or a report is looked up. One in a plain text is as likely to be counted.
  const needsProgram = kind === "compute"
    ? !likeliest[0] || !likeliest.every((path) => PROSE.test(path))
    : kind === "find" && likeliest.every(isData);
  if (needsProgram || absent.length > 0 && kind !== "talk") return { how: "program" };
  // Talk that names a new file is to be saved there.
  if (absent.length > 0) return { how: "tools" };

  const files = await readWhole(run, assignment, likely) ??
    (likeliest.length < likely.length ? await readWhole(run, assignment, likeliest) : undefined);
  const isWork = kind !== "talk" || named.length > 0;
  if (files) return { how: "answer", text: await withFiles(run, assignment, files), isWork };
  if (kind === "talk" && named.length === 0 && likeliest.length === likely.length) return { how: "answer" };
  return { how: kind !== "talk" && likeliest.some(isData) ? "program" : "readOnlyTools" };
}

/** All of the files or none, since an answer from a part of them would look as sure as any. */
async function readWhole(run: Run, { model, text }: Assignment, paths: string[]): Promise<ShownFile[] | undefined> {
  const workspace = await run.workspace();
  const files: ShownFile[] = [];
  let left = Math.min(MAX_CHARS, model.promptTokens * CHARS_PER_TOKEN - text.length);
  for (const path of paths) {
    const content = await peekFile(workspace, run.service.redactor, path, Math.max(left, 0)) ?? "(cannot be read)";
    if ((left -= path.length + content.length) < 0) return undefined;
    files.push({ path, text: `${path}:\n${content}` });
  }
  return files;
}
