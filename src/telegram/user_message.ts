/** What a user said in one go, which Telegram may deliver as several messages. */
import type { Message } from "grammy/types";
import type { Service } from "../service/service.ts";
import type { Bot } from "./bot.ts";
import { attachmentOf } from "./files_in.ts";
import { MESSAGE_CHARS } from "./format.ts";

/** A user's message, with what is needed to act on it. */
export interface UserMessage {
  bot: Bot;
  /** Acts as the message's sender. */
  service: Service;
  chat: number;
  message: Message;
  receivedAt: number;
  /** It stays the same if the message is handled again. */
  key: string;
}

/** Telegram's apps cut a long paste at a line or a word, so a piece can be much shorter than a full message. */
const PIECE_CHARS = MESSAGE_CHARS / 2;
const PIECE_WAIT_MS = 1500;
const COMMENT_WAIT_MS = 300;

/** A file with no caption and someone else's words are material for a task, and never the task. */
export function isMaterial(message: Message): boolean {
  if (message.forward_origin) return true;
  return attachmentOf(message) !== undefined && !message.caption && !message.voice;
}

/** How long to wait for more after this message: the rest of a paste or an album, or what a comment is about. */
export function waitAfterMs(message: Message): number {
  return mayGoOn(message) ? PIECE_WAIT_MS : COMMENT_WAIT_MS;
}

/** Whether a message that came within that time belongs to the one before it. */
export function continues(before: Message, message: Message): boolean {
  return mayGoOn(before) || isMaterial(message);
}

function mayGoOn(message: Message): boolean {
  return (message.text?.length ?? 0) >= PIECE_CHARS || isMaterial(message) || Boolean(message.caption);
}

/** A piece that fills a message was cut in the middle of a line. */
export function textOf(messages: Message[]): string {
  const pieces = messages.flatMap(({ text, caption }) => text ?? caption ?? []);
  return pieces.map((piece) => piece.length === MESSAGE_CHARS ? piece : `${piece}\n`).join("").trim();
}
