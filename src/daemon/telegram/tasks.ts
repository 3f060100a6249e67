/** A message is a task, and a reply to what the bot said about a run is a follow-up. */
import type { Message } from "grammy/types";
import type { RunRequest } from "../../protocol/request.ts";
import { type RunView, titleOf } from "../../protocol/run_view.ts";
import { excerpt } from "../../protocol/text.ts";
import { chatRequest, newChat } from "../../service/chat.ts";
import { viewRun } from "../../service/queries.ts";
import { submitRun } from "../../service/queue.ts";
import { checkRate, scratchWorkspace } from "../../service/roles.ts";
import type { Service } from "../../service/service.ts";
import type { Bot } from "./bot.ts";
import { attachmentOf, download } from "./files_in.ts";

/** A user's message, with what is needed to act on it. */
export interface Asked {
  bot: Bot;
  /** Acts as the message's sender. */
  service: Service;
  chat: number;
  message: Message;
  receivedAt: number;
  /** The same if the message is acted on again. */
  key: string;
}

const QUOTED_CHARS = 4000;
/** The run transcribes the note itself, so that this is paid for, recorded and distrusted like any other recording. */
const SPOKEN_TASK = "Transcribe my voice note, voice.ogg, and answer it or do what I ask in it.";

/** `album` is the message and those that were sent as one with it. Returns a reply if there is no task in them. */
export async function submitTask(asked: Asked, album: Message[]): Promise<string | undefined> {
  const { bot, service, chat, message, key } = asked;
  // Someone else's words are material for a task, and never the task.
  if (message.forward_origin) return "Reply to that message, and say what to do with it.";
  const written = album.map(({ text, caption }) => text ?? caption).find(Boolean);
  const task = written ?? (message.voice && SPOKEN_TASK);
  const deafness = task && !written && await whyDeaf(asked);
  if (deafness) return `I cannot listen to voice notes, so send the task in words. ${deafness}`;
  if (!task) {
    return attachmentOf(message) ? "Reply to that file, and say what to do with it." : "Send me a task in words.";
  }
  const run = service.store.runs.withKey(key) ?? await submitRun(service, await requestFor(asked, album, task), key);
  bot.store.recordMessage(chat, key, message.message_id, run);
  bot.store.follow(chat, run, message.message_id);
}

async function whyDeaf(asked: Asked): Promise<string | undefined> {
  const { service } = asked;
  const { settings, clock } = service;
  const replied = repliedRun(asked);
  const localOnly = settings.local_only ||
    replied !== undefined && viewRun(service, replied).request.localOnly === true;
  const { findMediaModel } = await import("../../models/media_roles.ts");
  const found = await findMediaModel("transcribe", { settings, clock, localOnly });
  return "reason" in found ? found.reason : undefined;
}

/** The run that the message replies to. */
export function repliedRun({ bot, chat, message }: Asked): string | undefined {
  return message.reply_to_message && bot.store.runOf(chat, message.reply_to_message.message_id);
}

async function requestFor(asked: Asked, album: Message[], task: string): Promise<RunRequest> {
  const { bot, service, message, key } = asked;
  // Before anything is downloaded, so that the limit bounds the disk as well.
  checkRate(service);
  const replied = repliedRun(asked);
  const earlier = replied === undefined ? undefined : viewRun(service, replied);
  const quoted = earlier ? undefined : message.reply_to_message;
  const attachments = [...album, ...quoted ? [quoted] : []].flatMap((message) => attachmentOf(message) ?? []);

  // Files go to a new folder, where no run can have left a link in their way.
  const folder = earlier && attachments.length === 0 ? earlier.workspace : await scratchWorkspace(service, key);
  const request = { task, cwd: folder, files: await download(bot, attachments, folder) };
  if (earlier) return followUp(service, earlier, request);
  return chatRequest(service, newChat(), { ...request, payload: quoted?.text ?? quoted?.caption });
}

function followUp(service: Service, earlier: RunView, request: RunRequest): RunRequest {
  const { project, workspace, request: { chat, localOnly } } = earlier;
  const inPlace = { ...request, workspace, project, localOnly };
  if (chat) return chatRequest(service, chat.id, inPlace);
  // A job's run belongs to no chat, and its answer may well be a stranger's text.
  const answer = excerpt(earlier.stop?.answer ?? earlier.stop?.error ?? "", QUOTED_CHARS);
  return { ...inPlace, chat: { id: newChat(), earlier: [{ task: titleOf(earlier), answer, untrusted: true }] } };
}
