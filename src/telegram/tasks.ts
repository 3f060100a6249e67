/** What a user says is the next task of the conversation. While a run is under way, it steers or answers that run. */
import type { Message } from "grammy/types";
import { basename } from "node:path";
import { paragraphs } from "../base/text.ts";
import { answerInWords } from "../protocol/describe_card.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import { isActive, readEntries, viewRun } from "../service/history.ts";
import { whyNoTranscription } from "../service/media.ts";
import { runWithKey, submitAnswer, submitRun } from "../service/queue.ts";
import { sendMessage } from "../service/runs.ts";
import { checkRate, scratchWorkspace } from "../service/users.ts";
import { questionBefore } from "./cards.ts";
import { addressedRun, isUnfinished, nextRequest, repliedRun } from "./conversation.ts";
import { attachmentOf, download } from "./files_in.ts";
import { textOf, type UserMessage } from "./user_message.ts";

/** Messages that are `held` stay in the inbox, and are tried again. `reply` is sent once in either case. */
export type Handled = { held?: boolean; reply?: string };

const AFTER_THE_CARD = "I will come to that once you have answered the card above. /cancel drops both.";

/** `messages` are `asked.message` and all that belongs with it. */
export async function submitTask(asked: UserMessage, messages: Message[]): Promise<Handled> {
  const { bot, service, chat, message, key } = asked;
  let run = runWithKey(service, key);
  if (!run) {
    const text = textOf(messages.filter(({ forward_origin }) => !forward_origin));
    if (!text && !message.voice) return { reply: "Send me a task in words." };
    const earlier = addressedRun(asked);
    const handled = await followSteering(asked, text) ?? (earlier && await steer(asked, earlier, messages, text));
    if (handled) return handled;

    const noVoice = !text && await whyNoTranscription(service, earlier?.request.localOnly === true);
    if (noVoice) return { reply: `I cannot listen to voice notes, so send the task in words. ${noVoice}` };
    // The rate is checked before any download, so that it also limits the use of the disk.
    checkRate(service);
    run = await submitRun(service, await requestFor(asked, messages, text, earlier), key);
  }
  bot.store.recordMessage(chat, key, message.message_id, run);
  bot.store.continueConversation(chat, run);
  bot.store.follow(chat, run, message.message_id);
  return {};
}

function isBusy({ service }: UserMessage, view: RunView): boolean {
  return isUnfinished(view) || isActive(service, view.id);
}

/** Returns nothing if the run has ended. Files, and words that come after the work, wait for that end. */
async function steer(
  asked: UserMessage,
  view: RunView,
  messages: Message[],
  text: string,
): Promise<Handled | undefined> {
  const { bot, service, chat, message, key } = asked;
  if (!isBusy(asked, view)) return undefined;
  const question = questionBefore(bot, chat, view, message.message_id);
  if (question && !messages.some(({ forward_origin }) => forward_origin)) {
    const { task, files = [] } = await requestFor(asked, messages, text, view);
    const answer = paragraphs(task, files.length > 0 && `I have sent: ${files.join(", ")}`);
    await submitAnswer(service, view.id, question.id, answerInWords(answer));
    bot.store.recordMessage(chat, key, message.message_id, view.id);
    return {};
  }
  const onlyWords = messages.every((message) => message.text !== undefined && !message.forward_origin);
  if (onlyWords && view.stage !== "audit" && view.stage !== "deliver") {
    await sendMessage(service, view.id, text);
    bot.store.recordMessage(chat, key, message.message_id, view.id);
  }
  const isParked = view.status === "waiting" && view.approvals.size > 0;
  return { held: true, reply: isParked ? AFTER_THE_CARD : undefined };
}

/** A run can end without another turn of its model. Then this returns nothing, and the message becomes a task. */
async function followSteering(asked: UserMessage, text: string): Promise<Handled | undefined> {
  const { bot, service, chat, message } = asked;
  const run = bot.store.runOf(chat, message.message_id);
  if (run === undefined) return undefined;
  if (isBusy(asked, viewRun(service, run))) return { held: true };
  const heard = (await readEntries(service, run)).flatMap((entry) =>
    entry.type === "message.delivered" ? entry.texts : entry.type === "approval.answered" ? entry.text ?? [] : []
  );
  return heard.includes(service.redactor.text(text)) ? {} : undefined;
}

async function requestFor(
  asked: UserMessage,
  messages: Message[],
  text: string,
  earlier: RunView | undefined,
): Promise<RunRequest> {
  const { bot, service, message, key } = asked;
  const { request, isScratch } = await nextRequest(asked, earlier);
  const { reply_to_message: replied } = message;
  const isKnown = repliedRun(asked) !== undefined || messages.some((one) => one.message_id === replied?.message_id);
  const quoted = replied && !isKnown ? [replied] : [];
  const attachments = [...messages, ...quoted].flatMap((message) => attachmentOf(message) ?? []);
  // Nothing is put into a folder of the user's own without approval.
  const folder = isScratch || attachments.length === 0 ? request.cwd : await scratchWorkspace(service, key);
  const files = await download(bot, attachments, folder);

  const payload = paragraphs(request.payload, textOf([...messages.filter((one) => one.forward_origin), ...quoted]));
  const note = files[messages.filter(attachmentOf).indexOf(message)] ?? "";
  // The run transcribes the note itself, so it is paid for, recorded and treated as untrusted like any other recording.
  const task = text || `Transcribe my voice note, ${basename(note)}, and answer it or do what I ask in it.`;
  return { ...request, task, files, payload: payload || undefined };
}
