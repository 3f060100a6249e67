/** Acts on a chat's stored updates. After a crash one is acted on again, so each action must be safe to repeat. */
import type { Message } from "grammy/types";
import { InputError } from "../base/errors.ts";
import { HOUR_MS } from "../base/time.ts";
import { sleep } from "../base/wait.ts";
import { type Bot, explain, ignoreRefusal, serviceFor } from "./bot.ts";
import { pressButton } from "./cards.ts";
import { parseCommand, runCommand } from "./commands.ts";
import { sendPlain } from "./send.ts";
import type { Received } from "./store.ts";
import { type Handled, submitTask } from "./tasks.ts";
import { continues, isMaterial, waitAfterMs } from "./user_message.ts";

type Said = Received & { update: { message: Message } };

/** A file that nothing was said about for this long is not what the next message means. */
const MATERIAL_LIFE_MS = 12 * HOUR_MS;
/** These commands also drop the messages that wait before them. */
const FRESH_STARTS = ["new", "cancel"];

/** Goes through the inbox once. What is held stays there, and blocks nothing after it. */
export async function answerUpdates(bot: Bot, chat: number): Promise<void> {
  const { store, signal, daemon } = bot;
  const held = new Set<number>();
  let material: Said[] = [];
  const open = (): Received[] => store.updates(chat).filter(({ id }) => !held.has(id));
  const tell = (key: string, text: string): Promise<void> => sendPlain(bot, { chat, key }, text).catch(ignoreRefusal);

  for (let [next] = open(); next && !signal.aborted; [next] = open()) {
    if (!next.update) {
      if (next.reply) await tell(`reply/${next.id}/${next.at}`, next.reply);
      store.settle([next.id]);
    } else if (isSaid(next) && isMaterial(next.update.message)) {
      if (daemon.service().clock.now() - next.at > MATERIAL_LIFE_MS) store.settle([next.id]);
      else material.push(next);
      held.add(next.id);
    } else {
      const group = isSaid(next) ? [...material.splice(0), ...await gather(bot, next, open)] : [next];
      const handled = await act(bot, chat, next, group);
      const reply = handled.reply && daemon.service().redactor.text(handled.reply);
      for (const { id } of handled.held ? group : []) held.add(id);
      if (!handled.held) store.settle(group.map(({ id }) => id), reply);
      else if (reply) await tell(`held/${next.id}/${next.at}`, reply);
      if (!FRESH_STARTS.includes(commandIn(next.update.message)?.name ?? "")) continue;
      store.settle([...held]);
      material = [];
    }
  }

  const last = material.at(-1);
  if (!last || (await gather(bot, last, open)).length > 1 || open().length > 0) return;
  await tell(`held/${last.id}/${last.at}`, `What shall I do with ${material.length > 1 ? "these" : "it"}?`);
}

function commandIn(message: Message | undefined): ReturnType<typeof parseCommand> {
  return message?.forward_origin ? undefined : parseCommand(message?.text);
}

function isSaid(received: Received): received is Said {
  const message = received.update?.message;
  return message !== undefined && !commandIn(message);
}

/** A message and those that were sent as one with it. It waits a moment for each next one. */
async function gather(bot: Bot, first: Said, open: () => Received[]): Promise<Said[]> {
  const group = [first];
  for (let last = first;; group.push(last)) {
    const waitMs = waitAfterMs(last.update.message);
    const following = (): Received | undefined => open().find(({ n }) => n > last.n);
    const leftMs = Math.min(waitMs, last.at + waitMs - bot.daemon.service().clock.now());
    if (!following() && leftMs > 0) await sleep(leftMs, bot.signal);
    const next = following();
    if (!next || !isSaid(next) || next.at - last.at > waitMs) return group;
    if (!continues(last.update.message, next.update.message)) return group;
    last = next;
  }
}

/** A failure is a reply too, so that no update blocks those after it. */
async function act(bot: Bot, chat: number, { id, at, update }: Received, group: Received[]): Promise<Handled> {
  const { message, callback_query: press } = update ?? {};
  const service = serviceFor(bot, chat);
  try {
    if (service && press) await pressButton(bot, service, chat, press);
    if (!service || !message) return {};
    const key = `telegram/${bot.store.bot}/${id}/${message.message_id}`;
    const asked = { bot, service, chat, message, receivedAt: at, key };
    const command = commandIn(message);
    if (command) return { reply: await runCommand(asked, command.name, command.argument) };
    return await submitTask(asked, group.flatMap(({ update }) => update?.message ?? []));
  } catch (error) {
    bot.signal.throwIfAborted();
    if (error instanceof InputError) return { reply: error.message };
    bot.daemon.log("error", "Telegram update failed", { chat, update: id, error: explain(error) });
    return { reply: `That failed: ${explain(error)}` };
  }
}
