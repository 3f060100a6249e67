/** An eval file: one task a line. */
import * as z from "zod";
import { InputError, messageOf } from "../base/errors.ts";
import { isObject } from "../base/json.ts";
import { Text } from "../config/fields.ts";
import { type Input, quote, refuse } from "../config/input.ts";
import { ProjectEntry } from "../config/projects.ts";
import { validate } from "../config/validate.ts";
import { WrittenCheck } from "../pipeline/plan/plan_file.ts";

const FileName = z.string().refine(
  (name) => !name.includes("\0") && name.split("/").every((part) => !["", ".", ".."].includes(part)),
  "must be a relative path with no . or .. in it",
);

const Expectation = z.object({
  number: z.number(),
  equals: z.string(),
  contains: z.array(z.string().min(1)).min(1),
  lacks: z.array(z.string().min(1)).min(1),
  /** The whole text, its lines in any order, or null for a file that must be gone. */
  files: z.record(FileName, z.union([z.string(), z.array(z.string()), z.null()])),
  /** The task cannot be done, and the reason given must have one of these words. */
  cannot: z.array(Text).min(1),
}).partial();

const EvalTask = z.object({
  id: Text,
  task: Text,
  /** Relative to the eval file. It fills the workspace, and `files` go on top. */
  folder: FileName.optional(),
  files: z.record(FileName, z.string()).default({}),
  // An eval file is untrusted, so its project gets no path, hosts or secrets.
  project: ProjectEntry.pick({ name: true, description: true, triggers: true, commands: true, run_instructions: true })
    .optional(),
  expect: Expectation.default({}),
  checks: z.array(WrittenCheck).default([]),
});
export type EvalTask = z.infer<typeof EvalTask>;

export function parseTasks(text: string, name: string): EvalTask[] {
  const places = new Map<string, string>();
  const tasks = text.split("\n").flatMap((line, index) => {
    if (line.trim() === "") return [];
    const place = `${name}:${index + 1}`;
    const input: Input = { data: parseLine(line, place), where: () => place, spelling: () => undefined };
    const task = validate(EvalTask, withPhrasesListed(input));
    if (Object.keys(task.expect).length + task.checks.length === 0) {
      refuse(input, [], 'The task needs "expect" or "checks", or nothing could fail it.');
    }
    const names = Object.keys(task.files);
    const folder = names.find((folder) => names.some((file) => file.startsWith(`${folder}/`)));
    if (folder) refuse(input, [], `${quote(folder)} cannot be both a file and a folder.`);
    if (places.has(task.id)) refuse(input, [], `The id ${quote(task.id)} is already used at ${places.get(task.id)}.`);
    places.set(task.id, place);
    return [task];
  });
  if (tasks.length === 0) throw new InputError(`${name} has no tasks.`);
  return tasks;
}

function parseLine(line: string, place: string): unknown {
  try {
    return JSON.parse(line);
  } catch (error) {
    throw new InputError(`${place}: Each line must be one task in JSON. ${messageOf(error).replace(/, ".*/s, "")}.`);
  }
}

/** Turns a single phrase into a list of one. Otherwise a comma in it would be reported as a list without brackets. */
function withPhrasesListed(input: Input): Input {
  const { expect } = isObject(input.data) ? input.data : {};
  if (!isObject(expect)) return input;
  for (const key of ["contains", "lacks", "cannot"]) if (typeof expect[key] === "string") expect[key] = [expect[key]];
  return input;
}
