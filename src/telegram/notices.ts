/** Delivers the outbox, which schedules write. A notice stays pending for as long as Telegram cannot be reached. */
import { NotFoundError } from "../base/errors.ts";
import { nextStep } from "../protocol/describe_entry.ts";
import { viewRun } from "../service/history.ts";
import { markNotice, type Notice, pendingNotices } from "../service/jobs.ts";
import { platformIdOf } from "../service/users.ts";
import { type Bot, explain, isRefusal, PLATFORM, serviceFor } from "./bot.ts";
import { sendMadeFiles } from "./files_out.ts";
import { sendMarkdown } from "./send.ts";

/** A bot that is set up late must not send months of old notices. */
const NOTICE_LIFE_DAYS = 3;

/** A notice for someone who is not paired waits, like any other, until it is too old. */
export function noticesByChat({ daemon }: Bot): Map<number, Notice[]> {
  const service = daemon.service();
  const chats = new Map<number, Notice[]>();
  for (const [user, notices] of Map.groupBy(pendingNotices(service, NOTICE_LIFE_DAYS), ({ user }) => user)) {
    const chat = Number(platformIdOf(service, user, PLATFORM));
    if (chat) chats.set(chat, [...chats.get(chat) ?? [], ...notices]);
  }
  return chats;
}

export async function sendNotices(bot: Bot, chat: number, notices: Notice[]): Promise<void> {
  for (const { key, text, run } of notices) {
    const service = serviceFor(bot, chat);
    if (!service) return;
    try {
      const view = run === undefined ? undefined : viewRun(service, run);
      const to = { chat, key: `notice/${key}`, run };
      // The card that follows has buttons, so the command for a terminal is left out.
      await sendMarkdown(bot, to, view?.status === "waiting" ? text.replace(`\n\n${nextStep(view)}`, "") : text);
      if (view) await sendMadeFiles(bot, to, view);
      if (view?.status === "waiting" || view?.status === "planned") bot.store.follow(chat, view.id);
      markNotice(service, key, { state: "sent" });
    } catch (error) {
      const final = isRefusal(error) || error instanceof NotFoundError;
      const reason = service.redactor.text(explain(error));
      if (!bot.signal.aborted) markNotice(service, key, { state: final ? "failed" : "pending", error: reason });
      if (!final) throw error;
    }
  }
}
