/** The fields that say what to do and where, which a goal and a schedule share. */
import * as z from "zod";
import { isObject } from "../base/json.ts";
import { checkSize } from "../base/text_file.ts";
import { resolveRun } from "../service/history.ts";
import type { RunRequest } from "../protocol/request.ts";
import { inPlaceOf } from "../service/chat.ts";
import { findProject, openWorkspace, parametersOf, type Project, Text, Usd } from "../service/inputs.ts";
import { readPlan } from "../service/runs.ts";
import type { Service } from "../service/service.ts";
import { requireRole, scratchWorkspace } from "../service/users.ts";
import { HttpError, inField } from "./errors.ts";

export const Work = z.object({
  goal: Text.optional().describe("The task. Give this, a plan, or a project and a command."),
  plan: z.union([z.record(z.string(), z.unknown()), Text], "must be a plan, or a plan file's text").optional()
    .describe("A plan as in a plan file, or that file's text."),
  project: Text.optional().describe("Work in this project's folder. Needs the role sudo."),
  command: Text.optional().describe("One of the project's commands."),
  params: z.record(z.string(), z.string()).optional().describe("The command's parameters."),
  workspace: Text.startsWith("/", "must be an absolute path").optional()
    .describe(
      "The folder to work in. By default the project's, that of the settings, or a new one. Needs the role sudo.",
    ),
  mode: z.enum(["auto", "direct", "deep"]).optional(),
  read_only: z.boolean().optional(),
  local_only: z.boolean().optional(),
  budget: Usd.optional().describe("In USD."),
});
type Work = z.infer<typeof Work> & { after?: string };

export const FollowedRun = Text.optional()
  .describe("A run of yours to follow up. The model gets its conversation, and by default works in its folder.");

/** Hands the request to `use`, and leaves no folder behind if that refuses it. `values` are as for `readPlan`. */
export async function withRequest<T>(
  service: Service,
  work: Work,
  use: (request: RunRequest) => Promise<T>,
  values?: string[],
): Promise<T> {
  await checkWork(service, work);
  const { goal: task, plan: given, read_only: readOnly, local_only: localOnly } = work;
  const { project, command, params, workspace, mode, budget } = work;
  const text = isObject(given) ? JSON.stringify(given) : given;
  const plan = text === undefined ? undefined : await inField("plan", () => readPlan(service, text, "plan", values));
  const after = work.after && await inField("after", () => resolveRun(service, work.after ?? ""));
  const cwd = await scratchWorkspace(service);
  try {
    const request = { task, plan, project, command, params, cwd, workspace, mode, readOnly, localOnly, budget, after };
    return await use(inPlaceOf(service, request));
  } catch (error) {
    await Deno.remove(cwd).catch(() => {});
    throw error;
  }
}

/** The service refuses these too, but in terms of the command line's flags. */
async function checkWork(service: Service, { goal, plan, project, command, params, workspace }: Work): Promise<void> {
  if (plan && (goal || command)) throw new HttpError(400, "A plan runs as it is. Leave out goal and command.", "plan");
  if (!plan && !goal && !command) throw new HttpError(400, "Give a goal, a plan, or a project and a command.", "goal");
  if (!project && (command || params)) throw new HttpError(400, "A command and its params need a project.", "project");
  if (goal) await inField("goal", () => checkSize(new Blob([goal]).size, "the goal"));
  if (project) {
    const found = await inField("project", () => {
      requireRole(service, "sudo", "Working in a project");
      return findProject(service.projects, project);
    });
    if (command) await checkCommand(found, command, params ?? {}, goal !== undefined);
  }
  if (workspace) {
    await inField("workspace", () => {
      requireRole(service, "sudo", "Choosing the workspace");
      return openWorkspace(workspace, { home: service.settings.home });
    });
  }
}

/** Where there is a goal, a model may read the missing parameters from it. */
async function checkCommand(project: Project, command: string, params: object, hasGoal: boolean): Promise<void> {
  const wanted = await inField("command", () => parametersOf(project, command));
  const unknown = Object.keys(params).find((name) => !wanted.includes(name));
  const missing = hasGoal ? undefined : wanted.find((name) => !Object.hasOwn(params, name));
  const name = unknown ?? missing;
  if (name === undefined) return;
  const takes = `The command ${command} takes ${wanted.join(", ") || "no parameters"}.`;
  throw new HttpError(400, `params.${name} is ${name === unknown ? "unknown" : "missing"}. ${takes}`, `params.${name}`);
}
