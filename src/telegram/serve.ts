/** The bot is three loops over the store: one receives updates, one acts on them, and one tells chats what happened. */
import { backOffMs, pause } from "../base/wait.ts";
import type { Daemon } from "../service/daemon.ts";
import { type Bot, type BotConnection, explain, openBot } from "./bot.ts";
import { answerUpdates } from "./inbox.ts";
import { noticesByChat, sendNotices } from "./notices.ts";
import { pollUpdates } from "./poll.ts";
import { ProgressReporter } from "./progress.ts";

export async function serveBot(daemon: Daemon, connection: BotConnection, signal: AbortSignal): Promise<void> {
  const bot = openBot(daemon, connection, signal);
  const [inbox, outbox, reporter] = [new ChatQueues(bot), new ChatQueues(bot), new ProgressReporter(bot)];
  const answer = (): void => {
    for (const chat of bot.store.chatsWithUpdates()) inbox.start(chat, () => answerUpdates(bot, chat));
  };
  const send = (): void => {
    const notices = noticesByChat(bot);
    const follows = Map.groupBy(bot.store.follows(), ({ chat }) => chat);
    for (const chat of new Set([...notices.keys(), ...follows.keys()])) {
      outbox.start(chat, async () => {
        await sendNotices(bot, chat, notices.get(chat) ?? []);
        await reporter.report(chat, follows.get(chat) ?? []);
      });
    }
  };

  const polling = pollUpdates(bot, answer);
  while (!signal.aborted) {
    try {
      answer();
      send();
    } catch (error) {
      daemon.report("telegram", { ok: false, detail: explain(error) });
    }
    await daemon.nextChange();
  }
  await Promise.all([polling, inbox.finished(), outbox.finished()]);
}

/** Does one piece of work at a time for each chat. A chat's messages keep their order, and no chat holds up another. */
class ChatQueues {
  readonly #busy = new Map<number, Promise<void>>();
  readonly #failures = new Map<number, number>();

  constructor(private readonly bot: Bot) {}

  /** Does nothing while the chat is busy. What is left or has failed is still in the store for the next time. */
  start(chat: number, work: () => Promise<void>): void {
    if (!this.#busy.has(chat)) this.#busy.set(chat, this.#attempt(chat, work).finally(() => this.#busy.delete(chat)));
  }

  async finished(): Promise<void> {
    await Promise.all(this.#busy.values());
  }

  async #attempt(chat: number, work: () => Promise<void>): Promise<void> {
    const { daemon, signal } = this.bot;
    try {
      await work();
      this.#failures.delete(chat);
    } catch (error) {
      if (signal.aborted) return;
      const failures = (this.#failures.get(chat) ?? 0) + 1;
      this.#failures.set(chat, failures);
      if (failures === 1) daemon.log("warning", "Telegram chat will be tried again", { chat, error: explain(error) });
      await pause(backOffMs(failures), signal);
    }
  }
}
