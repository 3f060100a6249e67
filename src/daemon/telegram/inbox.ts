/** Acts on a chat's stored updates. After a crash one is acted on again, so each action must be safe to repeat. */
import type { Message, Update } from "grammy/types";
import { InputError } from "../../protocol/errors.ts";
import { sleep } from "../../protocol/wait.ts";
import type { Received } from "../../store/telegram.ts";
import { type Bot, explain, ignoreRefusal, serviceFor } from "./bot.ts";
import { pressButton } from "./cards.ts";
import { parseCommand, runCommand } from "./commands.ts";
import { sendPlain } from "./send.ts";
import { submitTask } from "./tasks.ts";

/** The files of an album come as updates of their own, one soon after the other. */
const ALBUM_WAIT_MS = 1000;
const ALBUM_FILES = 10;

export async function answerUpdates(bot: Bot, chat: number): Promise<void> {
  const { store } = bot;
  while (!bot.signal.aborted) {
    const [next] = store.updates(chat, 1);
    if (!next) return;
    const { id, at, update, reply } = next;
    if (update) {
      const album = await albumOf(bot, chat, next);
      const answer = await act(bot, chat, update, at, album.flatMap(({ update }) => update?.message ?? []));
      store.settle(album.map(({ id }) => id), answer && bot.daemon.service().redactor.text(answer));
    } else {
      if (reply) await sendPlain(bot, { chat, key: `reply/${id}/${at}` }, reply).catch(ignoreRefusal);
      store.settle([id]);
    }
  }
}

async function albumOf(bot: Bot, chat: number, first: Received<Update>): Promise<Received<Update>[]> {
  const group = first.update?.message?.media_group_id;
  if (!group) return [first];
  await sleep(Math.min(ALBUM_WAIT_MS, first.at + ALBUM_WAIT_MS - Date.now()), bot.signal);
  return bot.store.updates(chat, ALBUM_FILES).filter(({ update }) => update?.message?.media_group_id === group);
}

/** Returns what to reply, if anything. A failure is a reply too, so that no update blocks those after it. */
async function act(
  bot: Bot,
  chat: number,
  update: Update,
  receivedAt: number,
  album: Message[],
): Promise<string | undefined> {
  const { update_id: id, message, callback_query: press } = update;
  const service = serviceFor(bot, chat);
  if (!service) return;
  try {
    if (press) return void await pressButton(bot, service, chat, press);
    if (!message) return;
    const key = `telegram/${bot.store.bot}/${id}/${message.message_id}`;
    const asked = { bot, service, chat, message, receivedAt, key };
    const command = message.forward_origin ? undefined : parseCommand(message.text);
    return await (command ? runCommand(asked, command) : submitTask(asked, album));
  } catch (error) {
    bot.signal.throwIfAborted();
    if (error instanceof InputError) return error.message;
    bot.daemon.log("error", "Telegram update failed", { chat, update: id, error: explain(error) });
    return `That failed: ${explain(error)}`;
  }
}
