/**
 * Follow-ups and chats. A chat is a series of runs, each of which follows the one before it. It is its user's alone,
 * whatever their role, so that nobody else's words become the context of a task.
 */
import { resolve } from "node:path";
import { InputError } from "../base/errors.ts";
import { findProject } from "../config/find_project.ts";
import { resolveRun, viewRun } from "../lifecycle/queries.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunSummary } from "../protocol/run_result.ts";
import { type RunView, titleOf } from "../protocol/run_view.ts";
import type { Service } from "./service.ts";

export { newId as newChat } from "../store/runs.ts";

const RECENT_RUNS = 8;
const SEARCHED_CHATS = 1000;
const HISTORY_CHATS = 20;
const HISTORY_TASKS = 100;

/** Turns `last`, a chat's id or a unique prefix of one, or one of its runs, into the chat's id. */
export function resolveChat({ store: { runs }, user }: Service, reference: string): string {
  const chats = runs.chats(user.id, SEARCHED_CHATS);
  const found = reference === "last" ? chats.slice(0, 1) : chats.filter((id) => reference && id.startsWith(reference));
  if (found.length > 1) {
    throw new InputError(`"${reference}" fits several chats: ${found.slice(0, 5).join(", ")}. Give more of the id.`);
  }
  if (found[0]) return found[0];
  if (chats.length === 0) throw new InputError("There is no chat to continue. Start one with `agentcore chat`.");
  const run = runs.list({ limit: SEARCHED_CHATS, search: reference, user: user.id }).find(({ id }) => id === reference);
  const chat = run && runs.view(run.id).request.chat?.id;
  if (chat) return chat;
  throw new InputError(`There is no chat "${reference}". The latest are ${chats.slice(0, 5).join(", ")}.`);
}

/** The last runs of the chat, oldest first. */
export function recentRuns({ store: { runs }, user }: Service, chat: string): RunView[] {
  return runs.chat(chat, user.id).slice(-RECENT_RUNS).map(({ id }) => runs.view(id));
}

/** All the runs of the chat, oldest first. */
export function runsOfChat({ store: { runs }, user }: Service, chat: string): RunSummary[] {
  return runs.chat(chat, user.id);
}

/** The request as the next task of the chat. */
export function chatRequest({ store: { runs }, user }: Service, chat: string, request: RunRequest): RunRequest {
  return { ...request, chat: { id: chat, earlier: [] }, after: runs.chat(chat, user.id).at(-1)?.id ?? request.after };
}

/** The workspace that the request would get, unless its task names a project. */
export function folderOf({ settings, projects }: Service, { cwd, workspace, project }: RunRequest): Promise<string> {
  const named = workspace ?? (project === undefined ? settings.workspace : findProject(projects, project).path);
  return Deno.realPath(resolve(cwd, named ?? ".")).catch(() => named ?? cwd);
}

/** The user's last run in the workspace that the request would get. */
export async function lastRunIn(service: Service, request: RunRequest): Promise<string> {
  const { store: { runs }, user } = service;
  const folder = await folderOf(service, request);
  // A job may have run there meanwhile, but the user means a task of their own.
  const last = runs.list({ limit: SEARCHED_CHATS, user: user.id })
    .find((run) => run.workspace === folder && !runs.view(run.id).request.pinned);
  if (last) return last.id;
  throw new InputError(`There is no run to continue in ${folder}. Name one with --after RUN, or leave out --continue.`);
}

/** A follow-up works where the run before it did, unless it names a place itself. */
export function inPlaceOf(service: Service, request: RunRequest): RunRequest {
  if (request.after === undefined || request.workspace !== undefined || request.project !== undefined) return request;
  const { id, workspace, request: { project } } = viewRun(service, resolveRun(service, request.after));
  return { ...request, after: id, workspace, project };
}

/** What was typed in recent chats, oldest first. */
export function taskHistory({ store: { runs }, user }: Service): string[] {
  const chats = runs.chats(user.id, HISTORY_CHATS).toReversed();
  const recent = chats.flatMap((chat) => runs.chat(chat, user.id)).slice(-HISTORY_TASKS);
  // A summary has only the beginning of a long task.
  return recent.map(({ id, task }) => task.endsWith("…") ? titleOf(runs.view(id)) : task);
}
