/** Approvals as messages with buttons. The buttons name a row of the store, so they outlive the daemon. */
import type { CallbackQuery } from "grammy/types";
import { InputError } from "../base/errors.ts";
import { visible } from "../base/terminal_text.ts";
import { clip } from "../base/text.ts";
import type { Approval } from "../protocol/approval.ts";
import { describeCard } from "../protocol/describe_card.ts";
import { cardsOf, openApprovals, type RunView } from "../protocol/run_view.ts";
import { isActive, viewRun } from "../service/history.ts";
import { submitAnswer, submitResume } from "../service/queue.ts";
import type { Service } from "../service/service.ts";
import { type Bot, ignoreRefusal } from "./bot.ts";
import { joined, plain, styled } from "./format.ts";
import { sendFile, sendPiece } from "./send.ts";
import type { OpenCard } from "./store.ts";

const INLINE_CHARS = 3500;
const TITLE_CHARS = 400;
const TOAST_CHARS = 200;
const BUTTONS_A_ROW = 3;
const SHORT_LABEL_CHARS = 14;
const CLOSED = "That has been answered already, or its run has stopped.";

/** Buttons outlive the daemon, which takes its interrupted runs up again. */
function liveApprovals(view: RunView): Approval[] {
  return view.status === "interrupted" && !view.undone ? openApprovals(view) : cardsOf(view);
}

/** Sends the cards that are open, and takes the buttons off those that no longer are. */
export async function syncCards(bot: Bot, chat: number, view: RunView, approvals = liveApprovals(view)): Promise<void> {
  const { api, store } = bot;
  const cards = store.cards(chat, view.id);
  for (const card of cards.filter(({ approval }) => !approvals.some(({ id }) => id === approval))) {
    const message = store.messageId(chat, keyOf(card));
    const reply_markup = { inline_keyboard: [] };
    if (message) await api.editMessageReplyMarkup(chat, message, { reply_markup }).catch(ignoreRefusal);
    store.closeCard(card);
  }
  for (const approval of approvals) {
    const card = cards.find((card) => card.approval === approval.id) ?? store.openCard(chat, view.id, approval.id);
    await sendCard(bot, chat, card, approval, view);
  }
}

/** The open question that a message answers: one that the user had been sent before they wrote it. */
export function questionBefore({ store }: Bot, chat: number, view: RunView, message: number): Approval | undefined {
  const sent = store.cards(chat, view.id).filter((card) => (store.messageId(chat, keyOf(card)) ?? message) < message);
  return liveApprovals(view).find((approval) =>
    describeCard(approval, view).takesText && sent.some((card) => card.approval === approval.id)
  );
}

function keyOf({ token }: OpenCard): string {
  return `card/${token}`;
}

async function sendCard(bot: Bot, chat: number, card: OpenCard, approval: Approval, view: RunView): Promise<void> {
  const to = { chat, key: keyOf(card), run: view.id };
  const { title, lines, choices, takesText } = describeCard(approval, view);
  const text = lines.join("\n");
  const whole = wholeOf(bot, approval, view, text);
  const name = `approval-${view.id}.txt`;
  const asFile = whole.length > INLINE_CHARS || whole !== text;
  // The file goes first, so that there are never buttons for what cannot be read.
  if (asFile) await sendFile(bot, { ...to, key: `${to.key}/whole` }, name, new TextEncoder().encode(`${whole}\n`));

  const shown = takesText ? plain(text) : styled("pre", plain(text));
  const body = asFile ? plain(`It is too long to show here. Read ${name} first.`) : shown;
  const buttons = choices.map(({ key, label }) => ({ text: label, callback_data: `${card.token}:${key}` }));
  const perRow = choices.some(({ label }) => label.length > SHORT_LABEL_CHARS) ? 1 : BUTTONS_A_ROW;
  const rows = Map.groupBy(buttons, (_, index) => Math.floor(index / perRow));
  const parts = takesText
    ? [body, styled("italic", plain(view.request.chat ? "Type your answer." : "Reply to this message to answer."))]
    : [styled("bold", plain(clip(title, TITLE_CHARS))), body, plain(`run ${view.id}`)];
  const piece = joined(parts, "\n");
  await sendPiece(bot, to, piece, { inline_keyboard: [...rows.values()] });
}

/** The shared wording cuts long plans and prompts short and points to a command, which a phone cannot give. */
function wholeOf({ daemon }: Bot, { card }: Approval, view: RunView, text: string): string {
  const planRun = card.kind === "plan" ? view.id : card.kind === "job" && card.proposal;
  const cut = planRun && text.includes(`agentcore show ${planRun} --plan`)
    ? JSON.stringify(viewRun(daemon.service(), planRun).planned?.plan, null, 2)
    : card.kind === "prompt" && !text.includes(visible(card.prompt)) && card.prompt;
  return cut ? `${text}\n\nIn full:\n${visible(cut)}` : text;
}

export async function pressButton(bot: Bot, service: Service, chat: number, press: CallbackQuery): Promise<void> {
  const toast = await answer(bot, service, chat, press.data ?? "").catch((error) => {
    if (error instanceof InputError) return service.redactor.text(error.message);
    throw error;
  });
  // Telegram refuses to acknowledge an old press, such as one made while the daemon was down. It still counts.
  await bot.api.answerCallbackQuery(press.id, { text: clip(toast, TOAST_CHARS) }).catch(() => {});
}

async function answer({ store }: Bot, service: Service, chat: number, data: string): Promise<string> {
  const [token = "", key] = data.split(":");
  const card = store.card(chat, token);
  if (!card) return CLOSED;
  const view = viewRun(service, card.run);
  const approval = liveApprovals(view).find(({ id }) => id === card.approval);
  if (!approval) {
    // The daemon may have died between recording this very answer and queueing the run.
    const stranded = view.status === "waiting" && view.approvals.size === 0 && !isActive(service, view.id);
    if (stranded) await submitResume(service, view.id);
    return CLOSED;
  }
  const choice = describeCard(approval, view).choices.find((choice) => choice.key === key);
  if (!choice) throw new InputError("That is not one of this card's answers.");
  await submitAnswer(service, view.id, approval.id, choice.answer);
  return `You chose: ${choice.label}`;
}
