/** Every message has a key and is sent once, so a delivery that broke off can simply be done again. */
import { InputFile } from "grammy/web";
import type { InlineKeyboardMarkup, Message } from "grammy/types";
import { type Bot, isRefusal } from "./bot.ts";
import { type Formatted, fromMarkdown, MESSAGE_CHARS, plain, split } from "./format.ts";

export interface Address {
  chat: number;
  key: string;
  /** A reply to the message will be about this run. */
  run?: string;
  replyTo?: number;
}

/** A text that would take more messages than this goes as a file. */
const MAX_PIECES = 3;
const PREVIEW_CHARS = 1000;

/** For a preview Telegram would fetch the address, and a model can put what it has read into one. */
export const NO_PREVIEW = { link_preview_options: { is_disabled: true } };

export function wasSent({ store }: Bot, { chat, key }: Address): boolean {
  return store.messageId(chat, key) !== undefined;
}

/** `footer` stays in view even when the rest goes as a file. */
export async function sendMarkdown(bot: Bot, to: Address, markdown: string, footer = ""): Promise<void> {
  const text = bot.daemon.service().redactor.text(markdown);
  const tooLong = text.length > MAX_PIECES * MESSAGE_CHARS;
  const body = tooLong ? split(fromMarkdown(text.slice(0, 2 * PREVIEW_CHARS)), PREVIEW_CHARS)[0] : fromMarkdown(text);
  const parts = [body?.text.trimEnd(), tooLong && "… All of it is in answer.md.", footer];
  const pieces = split({ text: parts.filter(Boolean).join("\n\n"), entities: body?.entities ?? [] });
  for (const [index, piece] of pieces.entries()) await sendPiece(bot, { ...to, key: `${to.key}/${index}` }, piece);
  if (tooLong) await sendFile(bot, { ...to, key: `${to.key}/whole` }, "answer.md", new TextEncoder().encode(text));
}

export function sendPlain(bot: Bot, to: Address, text: string): Promise<void> {
  return sendMarkdown(bot, to, "", text);
}

/** One message that fits. If Telegram refuses its styles, it goes without them. */
export function sendPiece(bot: Bot, to: Address, piece: Formatted, buttons?: InlineKeyboardMarkup): Promise<void> {
  const send = ({ text, entities }: Formatted): Promise<Message> =>
    bot.api.sendMessage(to.chat, text, { entities, reply_markup: buttons, ...replying(to), ...NO_PREVIEW });
  const text = bot.daemon.service().redactor.text(piece.text).toWellFormed();
  // Taking out Markdown's marks can put a secret together, and its mask then shifts the styles.
  const safe = text === piece.text ? piece : split(plain(text))[0] ?? plain("…");
  return once(bot, to, () =>
    send(safe).catch((error) => {
      if (!isRefusal(error) || error.error_code !== 400 || safe.entities.length === 0) throw error;
      return send(plain(safe.text));
    }));
}

export function sendFile(bot: Bot, to: Address, name: string, bytes: Uint8Array, caption?: string): Promise<void> {
  const file = new InputFile(bytes, bot.daemon.service().redactor.text(name).replace(/[\p{Cc}";\\]/gu, "_"));
  return once(bot, to, () => bot.api.sendDocument(to.chat, file, { caption, ...replying(to) }));
}

async function once(bot: Bot, to: Address, send: () => Promise<Message>): Promise<void> {
  if (!wasSent(bot, to)) bot.store.recordMessage(to.chat, to.key, (await send()).message_id, to.run);
}

function replying({ replyTo }: Address): object {
  return replyTo ? { reply_parameters: { message_id: replyTo, allow_sending_without_reply: true } } : {};
}
