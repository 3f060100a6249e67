/** What the bot's files share, and its connection to Telegram. */
import { Api, GrammyError, HttpError, type Transformer } from "grammy/web";
import { messageOf } from "../base/errors.ts";
import { sleep } from "../base/wait.ts";
import type { Daemon } from "../service/daemon.ts";
import type { Service } from "../service/service.ts";
import { databaseOf } from "../service/tables.ts";
import { actingAs, userOnPlatform } from "../service/users.ts";
import { TelegramStore } from "./store.ts";

export const PLATFORM = "telegram";

export interface BotConnection {
  token: string;
  apiRoot: string;
}

export interface Bot {
  daemon: Daemon;
  /** Waits out rate limits, and gives up when `signal` aborts. */
  api: Api;
  store: TelegramStore;
  signal: AbortSignal;
  /** Where files are downloaded from. It holds the token. */
  filesUrl: string;
}

/** A sleeping laptop leaves dead sockets behind, which only a time-out notices. */
const CALL_TIMEOUT_MS = 40_000;
export const TRANSFER_TIMEOUT_MS = 300_000;

export function openBot(daemon: Daemon, { token, apiRoot }: BotConnection, signal: AbortSignal): Bot {
  const service = daemon.service();
  const api = new Api(token, { apiRoot });
  api.config.use(respectRateLimits(signal));
  return {
    daemon,
    api,
    signal,
    store: new TelegramStore(databaseOf(service), service.clock, service.settings.home, parseInt(token)),
    filesUrl: `${apiRoot}/file/bot${token}`,
  };
}

/** The service as a chat's user, or nothing if the chat is not paired. A private chat has its user's id. */
export function serviceFor({ daemon }: Bot, chat: number): Service | undefined {
  const service = daemon.service();
  const user = userOnPlatform(service, PLATFORM, String(chat));
  return user && actingAs(service, user);
}

/** After a 429, nothing more goes to that chat until the time that Telegram has named. */
function respectRateLimits(stop: AbortSignal): Transformer {
  const quietUntil = new Map<unknown, number>();
  return async (call, method, payload) => {
    const limited = payload && "chat_id" in payload ? payload.chat_id : method;
    const waitMs = (): number => (quietUntil.get(limited) ?? 0) - Date.now();
    while (true) {
      while (waitMs() > 0) await sleep(waitMs(), stop);
      const timeoutMs = method === "sendDocument" ? TRANSFER_TIMEOUT_MS : CALL_TIMEOUT_MS;
      // grammy declares the signal with the type of a polyfill.
      const result = await within(timeoutMs, stop, (signal) => call(method, payload, signal as never));
      if (result.ok || result.error_code !== 429) return result;
      quietUntil.set(limited, Date.now() + 1000 * (result.parameters?.retry_after || 1));
    }
  };
}

/** Runs `work` with a time limit. It removes its listener from `stop`, because that signal lives for months. */
export async function within<T>(ms: number, stop: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  stop.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort(new Error("There was no answer in time."));
  const timer = setTimeout(abort, ms);
  stop.addEventListener("abort", abort);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", abort);
  }
}

/** Telegram has understood and said no, so trying again cannot help. A wrong token can be corrected, so it does not count. */
export function isRefusal(error: unknown): error is GrammyError {
  return error instanceof GrammyError && [400, 403, 413].includes(error.error_code);
}

/** For what is not worth trying again, such as an edit of a message that the user has deleted. */
export function ignoreRefusal(error: unknown): undefined {
  if (!isRefusal(error)) throw error;
}

/** It may hold the token, so it must be redacted like any other text. */
export function explain(error: unknown): string {
  if (error instanceof GrammyError) return `Telegram answered ${error.error_code}: ${error.description}`;
  if (!(error instanceof HttpError)) return messageOf(error);
  return `Telegram cannot be reached: ${messageOf(error.error).replace(/\/bot\d+:[\w-]+/g, "/bot…")}`;
}
