/** The first stage: where the task belongs, how much planning it needs, and which model starts on it. */
import * as z from "zod";
import { InputError } from "../../base/errors.ts";
import { exactObject } from "../../base/json.ts";
import { excerpt } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import type { EventOf } from "../../protocol/events.ts";
import { keys } from "../../protocol/keys.ts";
import { askModel, modelIfUp, readJson, userMessage } from "../../run/ask_model.ts";
import type { Run } from "../../run/run.ts";
import { quickCall } from "../../tools/quick_answer.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import PROMPT from "./classify.txt" with { type: "text" };
import { matchProject, type ProjectMatch } from "./match_project.ts";

export type Classified = EventOf<"task.classified"> & { match: ProjectMatch };
type Classification = Pick<Classified, "mode" | "hard" | "by" | "call">;

const TASK_CHARS = 4000;
const URL_IN_TEXT = /https?:\/\//;
/** A small model names a kind of task far better than it judges how hard one is. */
const ROUTES = {
  talk: { mode: "direct", hard: false },
  chore: { mode: "direct", hard: false },
  software: { mode: "direct", hard: true },
  expert: { mode: "direct", hard: true },
  internet: { mode: "deep", hard: false },
  project: { mode: "deep", hard: true },
} as const;
const Kind = z.enum(Object.keys(ROUTES) as (keyof typeof ROUTES)[]);

export async function classify(run: Run): Promise<Classified> {
  const match = await run.steps.step(keys.project, () => matchProject(run));
  const classified = await run.steps.step(keys.classify, async () => {
    // A run that merely started inside a project's folder stays where it is.
    const named = run.options.workspace ?? (match.byFolder ? undefined : run.project()?.path);
    const workspace = await chooseWorkspace(named, run.options.cwd, run.service.settings);
    return { type: "task.classified", workspace, ...await classificationOf(run, match) };
  });
  return { ...classified, match };
}

async function classificationOf(run: Run, match: ProjectMatch): Promise<Classification> {
  const { kind, text = "", files } = run.task;
  if (kind !== "prompt" || match.command) {
    const judged = kind === "swarm" ? await askIfThereIsAChoice(run, text) : undefined;
    return { mode: "given", hard: run.control.parent?.isHard || judged?.hard === true, by: judged?.by ?? "rules" };
  }

  const { aids = true, mode: asked = run.service.settings.mode } = run.options;
  const call = aids && asked !== "deep" && files.length === 0 ? await quickCall(text) : undefined;
  if (call) return { mode: "direct", hard: false, by: "rules", call };

  const { mode = "direct", hard = false, by = "rules" } = await askIfThereIsAChoice(run, text) ?? {};
  // A plan's card asks for the hosts that the task will need.
  return { mode: asked !== "auto" ? asked : URL_IN_TEXT.test(text) ? "deep" : mode, hard, by };
}

/** With one model there is nothing to route. A wrong guess is put right by escalating, so a failed call is not retried. */
async function askIfThereIsAChoice(run: Run, task: string): Promise<Classification | undefined> {
  if (!run.policy.consultsModels) return undefined;
  const [cheap, worker] = await Promise.all([modelIfUp(run, "cheap"), modelIfUp(run, "worker")]);
  if (!cheap || !worker || cheap.info.spec === worker.info.spec) return undefined;
  const judged = await askClassifier(run, task);
  // A small model cannot write a plan.
  return judged && worker.info.tiny ? { ...judged, mode: "direct" } : judged;
}

export async function askClassifier(run: Run, task: string): Promise<Classification | undefined> {
  const result = await askModel(run, {
    key: keys.classifyModel,
    role: "cheap",
    stage: "classify",
    system: PROMPT,
    messages: [userMessage(run, excerpt(run.service.redactor.text(task), TASK_CHARS))],
    schema: exactObject({ kind: { type: "string", enum: Kind.options } }),
  });
  const answer = readJson(result, z.object({ kind: Kind }));
  return answer && { ...ROUTES[answer.kind], by: result.model };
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
