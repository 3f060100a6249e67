/** The first stage: where the task belongs, and how much planning it needs. Rules decide whenever they can. */
import * as z from "zod";
import type { Settings } from "../../config/settings.ts";
import { exactObject } from "../../models/json.ts";
import { InputError } from "../../protocol/errors.ts";
import type { EventOf } from "../../protocol/events.ts";
import { excerpt } from "../../protocol/text.ts";
import { quickCall } from "../../tools/quick_answer.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { askModel, modelIfUp, readJson, userMessage } from "../ask_model.ts";
import { PROMPTS } from "../prompts.ts";
import type { Run } from "../run.ts";
import { matchProject, type ProjectMatch } from "./match_project.ts";

type Classified = EventOf<"task.classified">;
export type Task = Classified & { match: ProjectMatch };
type Kind = Pick<Classified, "mode" | "hard" | "by" | "call">;

const SHORT_CHARS = 240;
const LONG_CHARS = 1200;
const HARD = /\b(debug|refactor|implement|design|migrate|optimi[sz]e|prove|diagnose|fix)\b/i;
const NEEDS_HOSTS = /https?:\/\/|\b(search the web|research|online|download)\b/i;
const HAS_PARTS = /\b(then|after that|afterwards|finally|for each|in parallel|step \d)\b/i;
const LIST_ITEM = /^[ \t]*(\d+[.)]|[-*]) /gm;

export async function classify(run: Run): Promise<Task> {
  const match = await run.steps.step("project", () => matchProject(run));
  const classified = await run.steps.step("classify", async (): Promise<Classified> => {
    const workspace = await workspaceOf(run, match);
    return { type: "task.classified", workspace, ...await kindOf(run, match) };
  });
  return { ...classified, match };
}

/** What the rules can tell. `mode` is absent where they cannot. */
export function judgeByRules(task: string): { mode?: "direct" | "deep"; hard: boolean } {
  const hard = HARD.test(task) || task.length > LONG_CHARS;
  if (NEEDS_HOSTS.test(task) || (task.match(LIST_ITEM)?.length ?? 0) >= 3) return { mode: "deep", hard };
  return { mode: task.length <= SHORT_CHARS && !HAS_PARTS.test(task) ? "direct" : undefined, hard };
}

async function kindOf(run: Run, match: ProjectMatch): Promise<Kind> {
  const { task = "", plan, swarm, mock, files, aids, mode = run.core.settings.mode } = run.steps.started.request;
  if (plan || swarm || match.command) {
    return { mode: "given", hard: isHard(run), by: "rules" };
  }

  const call = mode !== "deep" && !files?.length && aids !== false ? await quickCall(task) : undefined;
  if (call) return { mode: "direct", hard: false, by: "rules", call };

  const rules = judgeByRules(task);
  // A tiny model can neither judge a task nor plan one. Only a plan can ask for a host, though.
  const tooTiny = mode === "auto" && rules.mode !== "direct" && aids !== false && !/https?:\/\//.test(task) &&
    (await modelIfUp(run, "worker"))?.info.tiny;
  const decided = tooTiny ? "direct" : mode === "auto" ? rules.mode : mode;
  if (decided || mock) return { mode: decided ?? "direct", hard: rules.hard, by: "rules" };

  const result = await askModel(run, {
    key: "classify/model",
    role: "cheap",
    stage: "classify",
    system: PROMPTS.classify,
    messages: [userMessage(run, excerpt(run.core.redactor.text(task), 4000))],
    schema: exactObject({ mode: { type: "string", enum: ["direct", "deep"] }, hard: { type: "boolean" } }),
  });
  const kind = readJson(result, z.object({ mode: z.enum(["direct", "deep"]), hard: z.boolean() }));
  // A wrong guess here costs little, so a failed call is not worth a retry.
  return kind ? { ...kind, by: result.model } : { mode: "direct", hard: rules.hard, by: "rules" };
}

/** Of the plans that are given, only a swarm's and a sub-agent's stand for a task. */
function isHard({ view: { request }, control: { parent } }: Run): boolean {
  const inherited = parent?.steps.peek<Classified>("classify")?.hard === true;
  return inherited || Boolean(request.swarm ?? parent) && judgeByRules(request.task ?? request.plan?.goal ?? "").hard;
}

function workspaceOf(run: Run, { byFolder }: ProjectMatch): Promise<string> {
  const { workspace, cwd } = run.view.request;
  return chooseWorkspace(workspace ?? (byFolder ? undefined : run.project()?.path), cwd, run.core.settings);
}

/** The folder that was named, else that of the settings, else the current one. */
export async function chooseWorkspace(named: string | undefined, cwd: string, settings: Settings): Promise<string> {
  const chosen = named ?? settings.workspace;
  const { root } = await openWorkspace(chosen ?? cwd, { home: settings.home });
  const userHome = settings.env.HOME && await Deno.realPath(settings.env.HOME).catch(() => undefined);
  if (chosen === undefined && (root === "/" || root === userHome)) {
    throw new InputError(
      `${root} is your ${root === "/" ? "root" : "home"} folder, which is too much to hand over by accident. ` +
        `Run from the task's own folder, or say --workspace ${root}`,
    );
  }
  return root;
}
