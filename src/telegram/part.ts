/** Runs a bot for as long as the settings name it. Without a token, its code is never loaded. */
import { messageOf } from "../base/errors.ts";
import { type Daemon, describeNoToken } from "../service/daemon.ts";
import type { BotConnection } from "./bot.ts";

const TELEGRAM = "https://api.telegram.org";

export async function serveTelegram(daemon: Daemon): Promise<void> {
  while (!daemon.signal.aborted) {
    const connection = connectionOf(daemon);
    const outdated = new AbortController();
    const serving = serve(daemon, connection, outdated.signal).catch((error) => {
      if (!outdated.signal.aborted) daemon.report("telegram", { ok: false, detail: messageOf(error) });
    });
    const isCurrent = (): boolean => JSON.stringify(connectionOf(daemon)) === JSON.stringify(connection);
    while (!daemon.signal.aborted && isCurrent()) await daemon.nextChange();
    outdated.abort();
    await serving;
  }
}

function connectionOf(daemon: Daemon): BotConnection {
  const { TELEGRAM_BOT_TOKEN: token = "", TELEGRAM_API_ROOT: apiRoot = TELEGRAM } = daemon.service().settings.env;
  return { token: token.trim(), apiRoot: apiRoot.trim().replace(/\/+$/, "") };
}

async function serve(daemon: Daemon, connection: BotConnection, signal: AbortSignal): Promise<void> {
  const { token, apiRoot } = connection;
  if (!token) return daemon.report("telegram", { ok: true, detail: describeNoToken(daemon.service().settings.home) });
  if (!/^\d{1,15}:[\w-]+$/.test(token)) {
    throw new Error("TELEGRAM_BOT_TOKEN must look like 123456:ABC-DEF. Paste it again from @BotFather.");
  }
  if (!/^https?:$/.test(URL.parse(apiRoot)?.protocol ?? "")) {
    throw new Error(`TELEGRAM_API_ROOT must be an address such as ${TELEGRAM}.`);
  }
  daemon.report("telegram", { ok: true, detail: "connecting" });
  await (await import("./serve.ts")).serveBot(daemon, connection, signal);
}
