/** Brings a chat up to date with the runs that it follows, whichever process works on them. */
import { NotFoundError } from "../base/errors.ts";
import type { Entry } from "../protocol/events.ts";
import type { RunView } from "../protocol/run_view.ts";
import { isActive, readEntries, viewRun } from "../service/history.ts";
import { isOwned } from "../service/queue.ts";
import type { Service } from "../service/service.ts";
import { type Bot, explain, ignoreRefusal, isRefusal, serviceFor } from "./bot.ts";
import { syncCards } from "./cards.ts";
import { sendMadeFiles } from "./files_out.ts";
import { plain } from "./format.ts";
import { NO_PREVIEW, sendMarkdown, sendPiece } from "./send.ts";
import type { Follow } from "./store.ts";
import { outcomeText, statusText } from "./wording.ts";

/** Telegram asks for about one message a second in a chat, and shows typing for five. */
const EDIT_EVERY_MS = 1000;
const TYPING_EVERY_MS = 2500;
const STATUS_AFTER_MS = 3000;

/** A cache that saves calls and reads. It is safe to lose at a restart. */
interface ChatState {
  editedAt: number;
  typedAt: number;
  shown: Map<number, { revision?: string; status?: string }>;
}

export class ProgressReporter {
  readonly #chats = new Map<number, ChatState>();

  constructor(private readonly bot: Bot) {}

  async report(chat: number, follows: Follow[]): Promise<void> {
    const { bot } = this;
    const state = this.#chats.get(chat) ?? { editedAt: 0, typedAt: 0, shown: new Map() };
    this.#chats.set(chat, state);
    state.shown = new Map(follows.map(({ n }) => [n, state.shown.get(n) ?? {}]));

    for (const follow of follows) {
      if (state.shown.get(follow.n)?.revision === follow.revision) continue;
      // The user is looked up each time, so that a revoked one gets no more messages.
      const service = serviceFor(bot, chat);
      try {
        if (!service || await this.#reportRun(service, follow, state)) bot.store.unfollow(follow);
      } catch (error) {
        if (!isRefusal(error) && !(error instanceof NotFoundError)) throw error;
        bot.daemon.log("warning", "Telegram chat cannot be told", { chat, run: follow.run, error: explain(error) });
        bot.store.unfollow(follow);
      }
    }

    if (Date.now() - state.typedAt < TYPING_EVERY_MS || !serviceFor(bot, chat)) return;
    if (!follows.some(({ askedIn, run }) => askedIn !== null && isActive(bot.daemon.service(), run))) return;
    state.typedAt = Date.now();
    await bot.api.sendChatAction(chat, "typing").catch(ignoreRefusal);
  }

  /** Returns whether there is nothing more to report. */
  async #reportRun(service: Service, follow: Follow, state: ChatState): Promise<boolean> {
    const { bot } = this;
    const { n, chat, run, askedIn, revision } = follow;
    // The view is read second, because the run may stop between the two reads.
    const active = isActive(service, run);
    const view = viewRun(service, run);
    const over = !active && !["planned", "waiting", "running"].includes(view.status) || view.undone;
    const shown = state.shown.get(n) ?? {};
    let upToDate = true;

    if (askedIn !== null) {
      const to = { chat, key: `status/${run}/${askedIn}`, run, replyTo: askedIn };
      const queued = active && !isOwned(service, run);
      const [text, message] = [statusText(view, queued), bot.store.messageId(chat, to.key)];
      if (message === undefined) {
        // A command such as /resume has no other reply, so its status comes at once.
        const byCommand = bot.store.runOf(chat, askedIn) !== run;
        const dueMs = !active ? undefined : byCommand ? 0 : statusDueMs(await readEntries(service, run), view);
        upToDate = dueMs === undefined || dueMs <= service.clock.now();
        if (dueMs !== undefined && upToDate) await sendPiece(bot, to, plain(text));
      } else if (text !== shown.status) {
        upToDate = !active || Date.now() - state.editedAt >= EDIT_EVERY_MS;
        if (upToDate) {
          await bot.api.editMessageText(chat, message, text, NO_PREVIEW).catch(ignoreRefusal);
          state.editedAt = Date.now();
        }
      }
      if (upToDate) shown.status = text;
    }
    await syncCards(bot, chat, view, over ? [] : undefined);
    if (over && askedIn !== null) await sendResult(bot, service, chat, askedIn, view);
    if (upToDate) shown.revision = revision;
    return over;
  }
}

/** When a run gets a status message. Small talk gets none, and neither does work that is over in a moment. */
function statusDueMs(entries: Entry[], { status }: RunView): number | undefined {
  if (status !== "running" || !entries.some(isWork)) return undefined;
  return entries.findLast(({ type }) => type === "run.started" || type === "run.resumed")!.at + STATUS_AFTER_MS;
}

function isWork(entry: Entry): boolean {
  return entry.type === "task.classified" ? entry.mode !== "direct" : entry.type.startsWith("tool.");
}

async function sendResult(bot: Bot, service: Service, chat: number, replyTo: number, view: RunView): Promise<void> {
  // A run that is resumed stops again, and has a new result each time.
  const entries = await readEntries(service, view.id);
  const stop = entries.findLast(({ type }) => type === "run.stopped");
  const to = { chat, run: view.id, key: `result/${view.id}/${stop?.seq}` };
  const answer = view.stop?.answer ?? "";
  const isTalk = view.status === "done" && answer.trim() && view.files.length === 0 && !entries.some(isWork);
  await sendMarkdown(bot, { ...to, replyTo }, answer, isTalk ? "" : outcomeText(view));
  await sendMadeFiles(bot, to, view);
}
