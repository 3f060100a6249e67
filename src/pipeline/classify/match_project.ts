/** Finds the project and command that a task means. A trigger only nominates: the intent must agree. */
import * as z from "zod";
import { InputError } from "../../base/errors.ts";
import { exactObject } from "../../base/json.ts";
import { excerpt, paragraphs } from "../../base/text.ts";
import { findProject } from "../../config/find_project.ts";
import type { Project } from "../../config/projects.ts";
import type { EventOf } from "../../protocol/events.ts";
import { keys } from "../../protocol/keys.ts";
import { ask, askIfAttended } from "../../run/approvals.ts";
import { askModel, modelIfUp, type Question, readJson, userMessage } from "../../run/ask_model.ts";
import { escalating } from "../../run/escalate.ts";
import { retryOnResume, type StepFailure } from "../../run/retries.ts";
import type { Run } from "../../run/run.ts";
import { givenPlan } from "../../run/task.ts";
import { parametersOf } from "../plan/project_command.ts";
import PROMPT from "./match_project.txt" with { type: "text" };

export type ProjectMatch = EventOf<"project.matched">;
type Intent = Omit<ProjectMatch, "type">;

export async function matchProject(run: Run): Promise<ProjectMatch> {
  const { project, params, workspace, ceiling } = run.options;
  const { text: task } = run.task;
  const command = namedCommand(run);
  const type = "project.matched";
  const around = await projectAround(run);
  const unasked = { type, project: around?.name, byFolder: around && true } as const;
  if (givenPlan(run.task) || !task) return project === undefined ? unasked : { type, project, command, params };

  const named = project === undefined ? undefined : findProject(run.service.projects, project);
  // A run under a ceiling stays where it was put.
  const nominee = named ?? (workspace === undefined && !ceiling ? await nominate(run, task) : undefined);
  if (!nominee) return unasked;

  const localOnly = nominee.local_only || around?.local_only === true;
  const intent = await intentOf(run, { ...nominee, local_only: localOnly }, task, named !== undefined);
  if (!named && intent.project === undefined) return unasked;
  return { type, project: nominee.name, command: command ?? intent.command, params: { ...intent.params, ...params } };
}

/** The innermost project whose folder holds the one that the run was started for. */
async function projectAround({ service: { projects, settings }, options }: Run): Promise<Project | undefined> {
  const folder = `${options.workspace ?? settings.workspace ?? options.cwd}/`;
  const paths = await Promise.all(projects.map(({ path }) => Deno.realPath(path).catch(() => path)));
  const innermost = paths.filter((path) => folder.startsWith(`${path}/`)).sort().at(-1);
  // Projects may share a folder, and then the stricter one counts.
  const here = projects.filter((_, index) => paths[index] === innermost);
  return here.find((project) => project.local_only) ?? here[0];
}

function namedCommand({ task }: Run): string | undefined {
  return task.kind === "command" ? task.command : undefined;
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** The number of words in the project's longest trigger that the task has. Its name counts as one. */
function scoreOf(project: Project, task: string): number {
  // "sales.csv" is a file, and no mention of a project called sales.
  const text = ` ${wordsOf(task.slice(0, 10_000).replace(/[\w/-]+\.[a-z]\w{0,4}\b/gi, " file ")).join(" ")} `;
  const found = (phrase: string): number =>
    text.includes(` ${wordsOf(phrase).join(" ")} `) ? wordsOf(phrase).length : 0;
  return Math.max(found(project.name) / 100, ...project.triggers.map(found));
}

async function nominate(run: Run, task: string): Promise<Project | undefined> {
  const scores = run.service.projects.map((project) => scoreOf(project, task));
  const best = run.service.projects.filter((_, index) => scores[index] && scores[index] === Math.max(...scores));
  if (best.length <= 1) return best[0];

  const choices = best.map((project) => project.name);
  const approval = { id: keys.projectChoice, card: { kind: "project", choices } } as const;
  // Someone will come back to a run that is only being planned. A job's draft, which has values, cannot wait.
  const answer = run.options.dryRun && !run.task.values
    ? await ask(run.steps, approval)
    : await askIfAttended(run, approval);
  if (!answer) throw new InputError(`The task fits the projects ${choices.join(" and ")}. Choose one with --project.`);
  return best.find((project) => project.name === answer.choice);
}

async function intentOf(run: Run, project: Project, task: string, named: boolean): Promise<Intent> {
  const { params = {} } = run.options;
  const { consultsModels } = run.policy;
  const command = namedCommand(run);
  const commands = command === undefined ? Object.keys(project.commands) : [command];
  const complete = (name: string): boolean => parametersOf(project, name).every((param) => param in params);
  if (named && commands.length === 0 || command !== undefined && complete(command)) return {};

  const plain = plainCommand(project, commands, task);
  if (plain !== undefined && complete(plain)) return { project: project.name, command: plain };
  if (consultsModels && await modelIfUp(run, "cheap", { localOnly: project.local_only })) {
    return await askIntent(run, project, commands, task);
  }
  if (plain !== undefined) return { project: project.name, command: plain };
  if (!consultsModels || !project.local_only) return {};
  throw new InputError(
    `The task may be for project ${project.name}, which must stay local, and there is no local model. Start Ollama, or give --project and --command.`,
  );
}

/** The command that a task calls for when it says nothing but a trigger, or the project's and the command's names. */
function plainCommand(project: Project, commands: string[], task: string): string | undefined {
  const bare = (text: string): string => [...new Set(wordsOf(text))].sort().join(" ");
  const phrases = [project.name, ...project.triggers];
  const says = (phrase: string): boolean => bare(phrase) === bare(task);
  return commands.find((name) => says(name) || phrases.some((phrase) => says(`${phrase} ${name}`))) ??
    (commands.length === 1 && project.triggers.some(says) ? commands[0] : undefined);
}

const IntentAnswer = z.object({
  project: z.string().nullish(),
  command: z.string().nullish(),
  params: z.union([
    z.array(z.object({ name: z.string(), value: z.coerce.string() }))
      .transform((pairs) => Object.fromEntries(pairs.map(({ name, value }) => [name, value]))),
    z.record(z.string(), z.coerce.string()),
  ]).nullish(),
});

type IntentAnswer = z.infer<typeof IntentAnswer>;

async function askIntent(run: Run, project: Project, commands: string[], task: string): Promise<Intent> {
  const text = { type: "string" };
  // Each is a field that must be filled, since a small model leaves a list of them empty.
  const parameters = commands.flatMap((name) => parametersOf(project, name));
  const question = {
    stage: "classify",
    localOnly: project.local_only,
    system: PROMPT,
    messages: [userMessage(
      run,
      paragraphs(
        `Project "${project.name}": ${project.description ?? project.triggers.join(", ")}`,
        project.run_instructions,
        commands.map((name) => `Command "${name}": ${project.commands[name]}`).join("\n"),
        `Task: ${excerpt(run.service.redactor.text(task), 4000)}`,
      ),
    )],
    schema: exactObject({
      project: { ...text, enum: [project.name, ""] },
      command: { ...text, enum: [...commands, ""] },
      params: exactObject(Object.fromEntries(parameters.map((name) => [name, text]))),
    }),
  } satisfies Partial<Question>;
  const reading = await readIntent(run, question, project);
  const command = commands.find((name) => name.toLowerCase() === reading.command?.toLowerCase());
  if (!command && reading.project?.toLowerCase() !== project.name.toLowerCase()) return {};
  const wanted = command === undefined ? [] : parametersOf(project, command);
  const params = Object.entries(reading.params ?? {}).filter(([name, value]) => wanted.includes(name) && value !== "");
  return { project: project.name, command, params: Object.fromEntries(params) };
}

/** Taking a failed call for "no project" would do the task in the wrong folder. */
async function readIntent(
  run: Run,
  question: Omit<Question, "key" | "role">,
  project: Project,
): Promise<IntentAnswer> {
  type Read = { answer?: IntentAnswer } & Partial<StepFailure>;
  const attempt = escalating(
    run,
    { role: "cheap", enabled: !project.local_only },
    async (role, number): Promise<Read> => {
      const key = keys.projectModel(number);
      const result = await askModel(run, { ...question, key, role });
      const answer = readJson(result, IntentAnswer);
      const { error = `${result.model} gave no readable answer.`, badInput } = result;
      return answer ? { answer } : { failedAt: key, error, badInput };
    },
  );
  const { answer, error } = await retryOnResume(run.steps, attempt);
  if (answer) return answer;
  throw new InputError(
    `Cannot tell whether the task is for project ${project.name}. ${error} Or give --project and --command.`,
  );
}
