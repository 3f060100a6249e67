/** A chat is one conversation in one folder. This makes the request for its next task. */
import { basename, dirname } from "node:path";
import { excerpt } from "../base/text.ts";
import type { RunRequest } from "../protocol/request.ts";
import { type RunView, titleOf } from "../protocol/run_view.ts";
import { newChat } from "../service/chat.ts";
import { viewRun } from "../service/history.ts";
import type { Service } from "../service/service.ts";
import { scratchWorkspace } from "../service/users.ts";
import type { UserMessage } from "./user_message.ts";

const QUOTED_CHARS = 4000;

/** The run that the message replies to. */
export function repliedRun({ bot, chat, message }: UserMessage): string | undefined {
  return message.reply_to_message && bot.store.runOf(chat, message.reply_to_message.message_id);
}

/**
 * The run that a message is said to: the latest of the conversation, or the one that it replies to. A reply within the
 * conversation does not go back in it, since the model would forget all that was said since.
 */
export function addressedRun(asked: UserMessage): RunView | undefined {
  const { bot, service, chat } = asked;
  const replied = repliedRun(asked);
  const last = bot.store.lastInConversation(chat, service.user.id);
  const [view, latest] = [replied, last].map((run) => run === undefined ? undefined : viewRun(service, run));
  return !view || (latest && view.request.chat?.id === latest.request.chat?.id && !isUnfinished(view)) ? latest : view;
}

export function isUnfinished({ status, undone }: RunView): boolean {
  return (status === "running" || status === "waiting") && !undone;
}

/** `isScratch` says that the folder is one of agentcore's own, where files from the chat may be put. */
export async function nextRequest(
  asked: UserMessage,
  earlier: RunView | undefined,
): Promise<{ request: RunRequest; isScratch: boolean }> {
  const { service, key } = asked;
  const former = earlier && folderOf(earlier);
  const name = former === undefined ? key : scratchName(service, former);
  const cwd = name === undefined ? former! : await scratchWorkspace(service, name);
  // Naming the workspace would keep a task from being matched to a project. So it is named only to overrule the settings.
  const workspace = former !== undefined && service.settings.workspace && former !== service.settings.workspace;
  // Nobody else's words may become instructions, so another user's run is only quoted.
  const own = earlier?.user === service.user.id ? earlier : undefined;
  const replied = repliedRun(asked);
  const request = {
    cwd,
    workspace: workspace ? cwd : undefined,
    chat: { id: own?.request.chat?.id ?? newChat(), earlier: [] },
    after: own?.id,
    payload: replied !== undefined && replied !== own?.id ? quote(viewRun(service, replied)) : undefined,
    localOnly: earlier?.request.localOnly || service.projects.find(({ name }) => name === earlier?.project)?.local_only,
    auditTalk: false,
  };
  return { request, isScratch: name !== undefined };
}

/** A run that did no work, such as one whose plan was declined, does not move the conversation into its project. */
function folderOf({ nodes, workspace, request }: RunView): string {
  if (nodes.values().some(({ startedAt }) => startedAt !== undefined)) return workspace;
  return request.workspace ?? request.cwd;
}

/** A scratch folder is found by its name, so a conversation goes on in a home that has been moved. */
function scratchName({ user }: Service, folder: string): string | undefined {
  const isScratch = dirname(folder).endsWith(`/workspaces/${user.id}`) && basename(folder).startsWith("telegram_");
  return isScratch ? basename(folder) : undefined;
}

function quote(view: RunView): string {
  const answer = excerpt(view.stop?.answer ?? view.stop?.error ?? "", QUOTED_CHARS);
  return `The user replies to this answer to "${excerpt(titleOf(view), QUOTED_CHARS)}":\n${answer}`;
}
