/** The commands of a chat. None of them starts a run or calls a model. */
import { resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { didYouMean } from "../../base/suggest.ts";
import { count, formatUsd, oneLine } from "../../base/text.ts";
import type { RunRequest } from "../../protocol/request.ts";
import { isFileUndone } from "../../service/changed_files.ts";
import { folderOf, newChat, runsOfChat } from "../../service/chat.ts";
import { readEntries, viewRun } from "../../service/history.ts";
import { modelsFor, parseSpec } from "../../service/models.ts";
import type { Service } from "../../service/service.ts";
import type { CliInvocation } from "../command.ts";
import { diff } from "../commands/diff.ts";
import { printSkills } from "../commands/skills.ts";
import { undo } from "../commands/undo.ts";
import { toned } from "../output.ts";
import { pathsAsMeant } from "../run_paths.ts";

const LISTED_TASKS = 10;
const TASK_CHARS = 50;

export interface OpenChat {
  readonly invocation: CliInvocation;
  readonly service: Service;
  /** The request as the flags made it. */
  readonly flagged: RunRequest;
  id: string;
  /** What the next task gets. */
  request: RunRequest;
  ended?: boolean;
}

interface ChatCommand {
  name: string;
  takes?: "[PATH...]" | "[MODEL]";
  about: string;
  /** It may return an exit status. */
  run(chat: OpenChat, args: string[]): Promise<number | void> | void;
}

export const COMMANDS: ChatCommand[] = [
  { name: "help", about: "List these commands", run: help },
  { name: "diff", takes: "[PATH...]", about: "Show the last changes to files", run: showDiff },
  { name: "undo", takes: "[PATH...]", about: "Take the last changes back. Again goes further back", run: takeBack },
  { name: "cost", about: "Show what this chat has cost", run: cost },
  { name: "model", takes: "[MODEL]", about: "Show the models, or choose one for the next tasks", run: model },
  { name: "compact", about: "Summarise the conversation before the next task", run: compact },
  { name: "skills", about: "List the skills that a task can use", run: skills },
  { name: "new", about: "Start another chat, which knows nothing of this one", run: startAnother },
  { name: "exit", about: "Leave", run: (chat) => void (chat.ended = true) },
];

/** What other agents call our commands. */
const OTHER_NAMES = new Map([["clear", "new"], ["reset", "new"], ["quit", "exit"], ["q", "exit"]]);

export async function runCommand(chat: OpenChat, name: string, args: string[]): Promise<number | void> {
  const command = COMMANDS.find((command) => command.name === (name || "help"));
  if (!command) {
    const guess = didYouMean(`/${OTHER_NAMES.get(name) ?? name}`, COMMANDS.map(({ name }) => `/${name}`));
    throw new InputError(`There is no command /${name}, and nothing was started.${guess} /help lists them.`);
  }
  if (!command.takes && args.length > 0) throw new InputError(`/${name} takes nothing after it.`);
  return await command.run(chat, args);
}

function help({ invocation: { terminal: { out } } }: OpenChat): void {
  out.table([
    ...COMMANDS.map(({ name, takes, about }) => [toned("heading", `/${name}${takes ? ` ${takes}` : ""}`), about]),
    [toned("heading", "@PATH"), "Attach a file to the task that names it"],
  ]);
}

async function showDiff(chat: OpenChat, paths: string[]): Promise<void> {
  const id = await lastToChange(chat, paths);
  if (id) await diff({ ...chat.invocation, args: [id, ...paths], flags: { json: chat.invocation.flags.json } });
}

async function takeBack(chat: OpenChat, args: string[]): Promise<number | void> {
  const paths = args.filter((arg) => arg !== "--force");
  const flags = { json: chat.invocation.flags.json, force: paths.length < args.length };
  const id = await lastToChange(chat, paths);
  if (id) return undo({ ...chat.invocation, args: [id, ...paths], flags });
}

/** The chat's latest run with a change at the paths that has not been undone. If there is none, it says so. */
async function lastToChange({ service, id: chat, invocation }: OpenChat, given: string[]): Promise<string | undefined> {
  for (const { id, files, workspace } of runsOfChat(service, chat).filter(({ files }) => files.length > 0).reverse()) {
    const named = pathsAsMeant(given, viewRun(service, id)).map((path) => resolve(workspace, path));
    const isNamed = (path: string): boolean => named.some((folder) => isWithin(resolve(workspace, path), folder));
    const entries = await readEntries(service, id);
    if (files.some(({ path }) => (given.length === 0 || isNamed(path)) && !isFileUndone(entries, path))) return id;
  }
  invocation.terminal.err.line(`This chat has left no changes to ${given.join(", ") || "files"}.`);
}

function cost({ service, id, invocation: { terminal: { out } } }: OpenChat): void {
  const runs = runsOfChat(service, id);
  const sum = (field: "cost_usd" | "model_calls"): number => runs.reduce((total, run) => total + run[field], 0);
  out.table(
    runs.slice(-LISTED_TASKS).map((
      { cost_usd, task, id },
    ) => [formatUsd(cost_usd), toned("quiet", id), oneLine(task, TASK_CHARS)]),
    { rightAligned: [0] },
  );
  const work = `${count(runs.length, "task")}, ${count(sum("model_calls"), "model call")}`;
  out.line(toned("heading", `This chat has cost ${formatUsd(sum("cost_usd"))}`), ` (${work}).`);
}

async function model(chat: OpenChat, [spec, ...rest]: string[]): Promise<void> {
  if (rest.length > 0) throw new InputError("/model takes one model, such as ollama/NAME or anthropic/ID.");
  const { out, err } = chat.invocation.terminal;
  const request = spec === undefined ? chat.request : { ...chat.request, ...choiceOf(chat.flagged, spec) };
  const roles = await modelsFor(chat.service, request);
  chat.request = request;
  out.table(roles.map(([role, spec]) => [toned("quiet", role), spec ?? "none"]));
  if (spec === undefined) err.line(toned("quiet", "/model MODEL chooses another, and /model default goes back."));
}

function choiceOf({ model, baseUrl }: RunRequest, spec: string): Pick<RunRequest, "model" | "baseUrl"> {
  if (spec === "default") return { model, baseUrl };
  // --base-url is the address of one provider's server, which must not be sent another provider's key.
  const served = model === undefined ? "openai" : parseSpec(model).provider;
  return { model: spec, baseUrl: parseSpec(spec).provider === served ? baseUrl : undefined };
}

function compact(chat: OpenChat): void {
  const { err } = chat.invocation.terminal;
  if (!chat.request.after && runsOfChat(chat.service, chat.id).length === 0) {
    return err.line("There is nothing to summarise yet.");
  }
  chat.request = { ...chat.request, compact: true };
  err.line("The next task begins by summarising this chat. Your own words are kept.");
}

async function skills({ invocation, service, request }: OpenChat): Promise<void> {
  await printSkills({
    ...invocation,
    flags: { json: invocation.flags.json, workspace: await folderOf(service, request) },
  });
}

function startAnother(chat: OpenChat): void {
  chat.id = newChat();
  chat.request = { ...chat.request, compact: undefined, after: undefined };
  chat.invocation.terminal.err.line(toned("quiet", "This is a new chat. The earlier tasks are no longer its context."));
}
