/** Fetches updates and stores them. Only the next poll acknowledges them, so a crash loses none. */
import type { Update } from "grammy/types";
import { GrammyError } from "grammy/web";
import { DAY_MS } from "../base/time.ts";
import { backOffMs, pause } from "../base/wait.ts";
import { pairUser } from "../service/users.ts";
import { type Bot, explain, ignoreRefusal, PLATFORM, serviceFor } from "./bot.ts";
import { MENU, parseCommand } from "./commands.ts";

const POLL_SECONDS = 25;
/** This keeps the loop slow if a server answers at once with no updates. */
const MIN_EMPTY_POLL_MS = 250;
const PRUNE_EVERY_MS = DAY_MS;
const ADVICE: Record<number, string> = {
  401: " Check TELEGRAM_BOT_TOKEN.",
  404: " Check TELEGRAM_BOT_TOKEN and TELEGRAM_API_ROOT.",
  409: " Another program is using this bot's token.",
};

/** Never throws. Its health is that of the last poll. */
export async function pollUpdates(bot: Bot, onStored: () => void): Promise<void> {
  const { api, daemon, signal } = bot;
  let name: string | undefined;
  let offset: number | undefined;
  let lastGood: string | undefined;
  let prunedAt = 0;

  for (let failures = 0; !signal.aborted;) {
    try {
      name ??= await introduce(bot);
      const startedAt = Date.now();
      // A short poll shows at once whether all is well, at the start and after a failure.
      const timeout = lastGood && failures === 0 ? POLL_SECONDS : 0;
      const updates = await api.getUpdates({ offset, timeout, allowed_updates: ["message", "callback_query"] });
      for (const update of updates) await receive(bot, update);
      // After a week with no updates, Telegram may start again from a lower id. So an offset is used only once.
      const last = updates.at(-1);
      offset = last && last.update_id + 1;
      [failures, lastGood] = [0, new Date().toISOString()];
      daemon.report("telegram", { ok: true, detail: `@${name}, last good poll ${lastGood}` });
      if (last) onStored();
      else if (timeout > 0) await pause(Math.max(0, startedAt + MIN_EMPTY_POLL_MS - Date.now()), signal);
      if (startedAt - prunedAt < PRUNE_EVERY_MS) continue;
      bot.store.prune();
      prunedAt = startedAt;
    } catch (error) {
      if (signal.aborted) return;
      // A failure can also last a week. An update that comes twice is in the store already.
      offset = undefined;
      const advice = error instanceof GrammyError && ADVICE[error.error_code] || "";
      const detail = `${explain(error).replace(/\.?$/, ".")}${advice} Last good poll: ${lastGood ?? "none"}`;
      daemon.report("telegram", { ok: false, detail });
      await pause(backOffMs(++failures), signal);
    }
  }
}

/** Returns the bot's name. */
async function introduce({ api }: Bot): Promise<string> {
  const { username } = await api.getMe();
  // A webhook that an earlier program left would make every poll a conflict. Waiting updates are kept.
  await api.deleteWebhook();
  await api.setMyCommands(MENU).catch(ignoreRefusal);
  return username;
}

/** Nothing from an unpaired chat is stored, logged or answered, except a valid pairing code. */
async function receive(bot: Bot, update: Update): Promise<void> {
  const { update_id: id, message, callback_query: press } = update;
  const chat = (message ?? press?.message)?.chat;
  // In a group, others would read the results and could be taken for the user.
  if (chat?.type !== "private" || (message ?? press)?.from.id !== chat.id) return;

  const { name, argument } = parseCommand(message?.text) ?? {};
  if (argument && (name === "pair" || name === "start")) {
    const user = await pairUser(bot.daemon.service(), argument, PLATFORM, String(chat.id));
    if (user) {
      bot.daemon.log("info", "Telegram account paired", { user: user.id, chat: chat.id });
      const role = user.role === user.id ? "" : ` (${user.role})`;
      const reply = `This account is now paired with ${user.id}${role}. Send me a task, or /help.`;
      return bot.store.receive(id, chat.id, { reply });
    }
  }
  if (serviceFor(bot, chat.id)) bot.store.receive(id, chat.id, { update });
}
