/** Brings a chat up to date with the runs that it follows, whichever process works on them. */
import { NotFoundError } from "../../protocol/errors.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { isActive, readEntries, viewRun } from "../../service/queries.ts";
import type { Service } from "../../service/service.ts";
import type { Follow } from "../../store/telegram.ts";
import { type Bot, explain, ignoreRefusal, isRefusal, serviceFor } from "./bot.ts";
import { syncCards } from "./cards.ts";
import { sendMadeFiles } from "./files_out.ts";
import { plain } from "./format.ts";
import { type Address, NO_PREVIEW, sendMarkdown, sendPiece } from "./send.ts";
import { outcomeText, statusText } from "./wording.ts";

/** Telegram asks for about one message a second in a chat, and shows typing for five. */
const EDIT_EVERY_MS = 1000;
const TYPING_EVERY_MS = 2500;

/** What saves calls and reading. Nothing is lost with it at a restart. */
interface ChatState {
  editedAt: number;
  typedAt: number;
  shown: Map<number, { revision?: string; status?: string }>;
}

export class Teller {
  readonly #chats = new Map<number, ChatState>();

  constructor(private readonly bot: Bot) {}

  async tell(chat: number, follows: Follow[]): Promise<void> {
    const { bot } = this;
    const state = this.#chats.get(chat) ?? { editedAt: 0, typedAt: 0, shown: new Map() };
    this.#chats.set(chat, state);
    state.shown = new Map(follows.map(({ n }) => [n, state.shown.get(n) ?? {}]));

    for (const follow of follows) {
      if (state.shown.get(follow.n)?.revision === follow.revision) continue;
      // Asked each time, so that someone who has been revoked hears no more.
      const service = serviceFor(bot, chat);
      try {
        if (!service || await this.#tellOf(service, follow, state)) bot.store.unfollow(follow);
      } catch (error) {
        if (!isRefusal(error) && !(error instanceof NotFoundError)) throw error;
        bot.daemon.log("warning", "Telegram chat cannot be told", { chat, run: follow.run, error: explain(error) });
        bot.store.unfollow(follow);
      }
    }

    if (Date.now() - state.typedAt < TYPING_EVERY_MS || !serviceFor(bot, chat)) return;
    const { runs } = bot.daemon.service().store;
    if (!follows.some(({ askedIn, run }) => askedIn !== null && runs.isOwned(run))) return;
    state.typedAt = Date.now();
    await bot.api.sendChatAction(chat, "typing").catch(ignoreRefusal);
  }

  /** Returns whether there is nothing more to tell. */
  async #tellOf(service: Service, follow: Follow, state: ChatState): Promise<boolean> {
    const { bot } = this;
    const { n, chat, run, askedIn, revision } = follow;
    // In this order, since a run may stop between the two.
    const active = await isActive(service, run);
    const view = viewRun(service, run);
    const over = !active && !["planned", "waiting", "running"].includes(view.status) || view.undone;
    const shown = state.shown.get(n) ?? {};
    let upToDate = true;

    if (askedIn !== null) {
      const to = { chat, key: `status/${run}/${askedIn}`, run, replyTo: askedIn };
      const queued = active && !service.store.runs.isOwned(run);
      const [text, message] = [statusText(view, queued), bot.store.messageId(chat, to.key)];
      if (message === undefined) await sendPiece(bot, to, plain(text));
      else if (text !== shown.status) {
        upToDate = !active || Date.now() - state.editedAt >= EDIT_EVERY_MS;
        if (upToDate) {
          await bot.api.editMessageText(chat, message, text, NO_PREVIEW).catch(ignoreRefusal);
          state.editedAt = Date.now();
        }
      }
      if (upToDate) shown.status = text;
    }
    await syncCards(bot, chat, view, over ? [] : undefined);
    if (over && askedIn !== null) await sendResult(bot, await resultAddress(service, follow, askedIn), view);
    if (upToDate) shown.revision = revision;
    return over;
  }
}

/** A run that is resumed stops again, and has a new result each time. */
async function resultAddress(service: Service, { chat, run }: Follow, replyTo: number): Promise<Address> {
  const stop = (await readEntries(service, run)).findLast(({ type }) => type === "run.stopped");
  return { chat, run, replyTo, key: `result/${run}/${stop?.seq}` };
}

async function sendResult(bot: Bot, to: Address, view: RunView): Promise<void> {
  await sendMarkdown(bot, to, view.stop?.answer ?? "", outcomeText(view));
  await sendMadeFiles(bot, { ...to, replyTo: undefined }, view);
}
