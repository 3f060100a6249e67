/** A small model cannot choose a method while it works, but it can say beforehand what a task asks for. */
import * as z from "zod";
import { exactObject } from "../base/json.ts";
import { excerpt } from "../base/text.ts";
import { keys } from "../protocol/keys.ts";
import { askModel, readJson, userMessage } from "../run/ask_model.ts";
import type { Assignment } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { promptFor } from "./prompts.ts";

const TaskKind = z.enum(["edit", "write", "files", "compute", "find", "talk"]);
export type TaskKind = z.infer<typeof TaskKind>;

const TASK_CHARS = 1000;

/** With no readable answer it is "files", which demands least of a program. */
export async function kindOfTask(run: Run, { node, attempt, role }: Assignment): Promise<TaskKind> {
  const key = keys.taskKind(node.id, attempt);
  // A trace of format 1 has no such step.
  if (run.steps.replaying && !run.steps.peek(key)) return "files";
  const task = excerpt(run.service.redactor.text(node.prompt), TASK_CHARS);
  const result = await askModel(run, {
    ...promptFor("kind"),
    key,
    role,
    profile: node.profile,
    node: node.id,
    stage: "execute",
    messages: [userMessage(run, `Task: ${task}`)],
    schema: exactObject({ kind: { type: "string", enum: TaskKind.options } }),
    maxTokens: 50,
  });
  return readJson(result, z.object({ kind: TaskKind }))?.kind ?? "files";
}

export function asksForAnswer(kind: TaskKind): boolean {
  return kind === "compute" || kind === "find" || kind === "talk";
}
