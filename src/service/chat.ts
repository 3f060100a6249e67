/**
 * A chat is a series of runs, each of which is told what the ones before it were asked and answered. It is its user's
 * alone, whatever their role, so that nobody else's words become the context of a task.
 */
import { InputError } from "../protocol/errors.ts";
import type { Exchange, RunRequest } from "../protocol/request.ts";
import { type RunView, titleOf } from "../protocol/run_view.ts";
import { excerpt } from "../protocol/text.ts";
import { newId } from "../store/runs.ts";
import type { Service } from "./service.ts";

/** Every run stores its own copy of the earlier exchanges, so they are bounded. */
const KEPT_EXCHANGES = 8;
const KEPT_CHARS = 4000;
const SEARCHED_CHATS = 1000;
const HISTORY_CHATS = 20;
const HISTORY_TASKS = 100;

export function newChat(): string {
  return newId();
}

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

/** The runs that the next task will be told of, oldest first. */
export function recentRuns({ store: { runs }, user }: Service, chat: string): RunView[] {
  return runs.chat(chat, user.id).slice(-KEPT_EXCHANGES).map(({ id }) => runs.view(id));
}

export function chatRequest(service: Service, chat: string, request: RunRequest): RunRequest {
  return { ...request, chat: { id: chat, earlier: recentRuns(service, chat).map(exchangeOf) } };
}

function exchangeOf(view: RunView): Exchange {
  const { status, stop, undone, nodes } = view;
  const answer = [
    stop?.answer,
    status !== "done" && `(This task did not finish: ${stop?.error ?? status})`,
    undone && "(Its changes to files were undone.)",
  ].filter(Boolean).join("\n");
  const untrusted = [...nodes.values()].some((node) => node.untrusted) || undefined;
  return { task: excerpt(titleOf(view), KEPT_CHARS), answer: excerpt(answer, KEPT_CHARS), untrusted };
}

/** What was typed in recent chats, oldest first. */
export function taskHistory({ store: { runs }, user }: Service): string[] {
  const chats = runs.chats(user.id, HISTORY_CHATS).toReversed();
  const recent = chats.flatMap((chat) => runs.chat(chat, user.id)).slice(-HISTORY_TASKS);
  // A summary has only the beginning of a long task.
  return recent.map(({ id, task }) => task.endsWith("…") ? titleOf(runs.view(id)) : task);
}
