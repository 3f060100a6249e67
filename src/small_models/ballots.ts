/** What a program's trial votes for, or why it does not count. */
import { basename, join } from "node:path";
import { canonical } from "../base/text.ts";
import type { Inspection } from "../protocol/aids.ts";
import type { PromptNode } from "../protocol/plan.ts";
import { gistOf } from "./ask_and_vote.ts";
import { SOURCE_FILE } from "./damage.ts";
import type { Solution } from "./forms.ts";
import type { TaskKind } from "./task_kind.ts";
import type { Trial } from "./trial.ts";

/** `proven` says that a command which failed before now works, so no second program needs to agree. */
export type Judgement = { choice: string; proven?: boolean } | { fault: string };

const FINDS_FILES = /\b(list_files|listdir|glob|walk|scandir|iterdir)\b/;

export function endsInQuestion(prompt: string): boolean {
  return /[?？؟]\s*$/.test(prompt);
}

export function filesWanted({ checks }: PromptNode): string[] {
  return checks.flatMap((check) => "file" in check ? check.file.replace(/^\.\//, "") : []);
}

export function judgeTrial(
  node: PromptNode,
  kind: TaskKind,
  inspection: Inspection,
  solution: Solution,
  trial: Trial,
): Judgement {
  const fault = trial.error ?? trial.damage ?? misfitOf(node, kind, inspection, solution, trial);
  if (fault !== undefined) return { fault };

  const { files, retest, output } = trial;
  const edited = files.filter(({ change }) => change === "modified").map(({ path }) => path);
  const claimsToFix = edited.some((path) => SOURCE_FILE.test(path)) ||
    files.length === 0 && !endsInQuestion(node.prompt);
  if (retest?.error !== undefined && claimsToFix) return { fault: `It still fails: ${retest.error}` };
  if (files.length > 0) {
    // A script cannot vouch for a change to itself, unless no other file could be at fault.
    const isOnlySource = (path: string): boolean => Object.keys(inspection.sources).every((other) => other === path);
    const judges = inspection.failing.flatMap((probe) =>
      "script" in probe ? probe.script : probe.command.split(/[\s"']+/)
    );
    const changedJudge = files.some(({ path }) => judges.some((it) => join(it) === path) && !isOnlySource(path));
    return { choice: trial.digest, proven: retest !== undefined && retest.error === undefined && !changedJudge };
  }
  // The header of a query's rows has names that the model made up.
  const printed = canonical(solution.form === "query" ? output.replace(/^.*\n(?=.)/, "") : output);
  const isOneNumber = solution.form !== "query" && printed.match(/\d[\d,]*(\.\d+)?/g)?.length === 1 &&
    !printed.includes("\n");
  return { choice: isOneNumber ? gistOf(printed) : printed };
}

function misfitOf(
  node: PromptNode,
  kind: TaskKind,
  { named }: Inspection,
  { form, code }: Solution,
  { files, output, rewritten = [], empty = [] }: Trial,
): string | undefined {
  const wanted = filesWanted(node);
  const missing = wanted.find((name) => !files.some(({ path }) => path === name));
  if (missing) return `It did not write ${missing}.`;
  const blank = empty.find((path) => wanted.includes(path) || kind === "write" && named.length > 0);
  if (blank) return `It wrote nothing to ${blank}.`;
  if (kind === "edit" || kind === "write") {
    // Making a file anew from others may well give what was there. An edit that does so has missed.
    const missed = files.every(({ path }) => rewritten.includes(path) && !wanted.includes(path)) &&
      (files.length === 0 || named.every((path) => rewritten.includes(path)));
    if (missed) return "It changed no file.";
  } else if (endsInQuestion(node.prompt) && wanted.length === 0) {
    if (!output.trim()) return "It printed no answer to the question.";
    const touched = files.find(({ change }) => change !== "added");
    if (touched) return `It ${touched.change} ${touched.path}, though the task only asks a question.`;
  } else if (!output.trim() && files.length === 0) return "It changed nothing and printed nothing.";

  // A result that comes from no file was worked out from the few rows in the prompt.
  const data = named.filter((path) => !SOURCE_FILE.test(path) && !wanted.includes(path));
  const opens = (path: string): boolean => ['"', "'"].some((quote) => code.includes(basename(path) + quote));
  const editsSource = files.some(({ path }) => SOURCE_FILE.test(path));
  return form === "program" && data[0] && !data.some(opens) && !FINDS_FILES.test(code) && !editsSource
    ? `It did not read ${data[0]}.`
    : undefined;
}

/** Programs that miss the data in different ways all come to this, so it counts only if none found more. */
export function foundNothing({ files, output }: Trial): boolean {
  return files.length === 0 && /^(0(\.0)?|None|\[\]|\{\})$/.test(output.trim());
}
