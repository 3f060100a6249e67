/** Posts the results of webhooks' runs. The address comes from the settings as they are now, and from nowhere else. */
import { messageOf } from "../base/errors.ts";
import { pause } from "../base/wait.ts";
import type { Daemon } from "../service/daemon.ts";
import * as webhooks from "../service/webhooks.ts";
import { sign } from "./signature.ts";

const AT_ONCE = 16;
const TIMEOUT_MS = 15_000;
const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 3_600_000;
/** The tries take about a day in all. */
const MAX_TRIES = 36;

export async function serveReplies(daemon: Daemon): Promise<void> {
  const posting = new Map<string, Promise<void>>();
  const logFailure = (error: unknown): Promise<void> => {
    daemon.log("error", "Webhook results could not be posted", { error: messageOf(error) });
    return pause(FIRST_RETRY_MS, daemon.signal);
  };
  while (!daemon.signal.aborted) {
    const wakers = [daemon.nextChange()];
    try {
      const service = daemon.service();
      const waiting = webhooks.deliveriesOf(service).awaitingReply(AT_ONCE).filter(({ key }) => !posting.has(key));
      for (const delivery of waiting.filter(({ nextTryAt }) => nextTryAt <= service.clock.now())) {
        const { key } = delivery;
        posting.set(key, tryReply(daemon, delivery).catch(logFailure).finally(() => posting.delete(key)));
      }
      if (waiting.length > 0) wakers.push(pause(FIRST_RETRY_MS, daemon.signal));
    } catch (error) {
      await logFailure(error);
    }
    await Promise.race(wakers);
  }
  await Promise.all(posting.values());
}

async function tryReply(daemon: Daemon, delivery: webhooks.WebhookDelivery): Promise<void> {
  const { key, source, run, tries } = delivery;
  const result = webhooks.resultOfDelivery(daemon.service(), delivery);
  // Another process has taken it up again since it was listed.
  if (result.status === "running") return;
  const error = await post(daemon, result);
  if (error && daemon.signal.aborted) return;
  const service = daemon.service();
  const reply = !error ? "sent" : tries + 1 < MAX_TRIES ? "pending" : "failed";
  const nextTryAt = service.clock.now() + Math.min(FIRST_RETRY_MS * 2 ** tries, LAST_RETRY_MS);
  if (result.status === "waiting" && reply !== "pending") webhooks.deliveriesOf(service).recordToldWaiting(key);
  else webhooks.deliveriesOf(service).recordTry(key, { reply, error, nextTryAt });
  if (reply === "sent") daemon.log("info", "Webhook result posted", { source, run, status: result.status });
  else if (reply === "pending") daemon.log("warning", "Webhook result not posted yet", { source, run, error });
  else daemon.log("error", "Webhook result given up", { source, run, error });
}

/** Returns what went wrong, if anything did. */
async function post(daemon: Daemon, result: webhooks.WebhookResult): Promise<string | null> {
  const service = daemon.service();
  const source = webhooks.allSources(service).find(({ name }) => name === result.source);
  const [url, secret] = [source?.reply_url, webhooks.secretOf(service, source)];
  if (!url || !secret) return "The source no longer has a reply_url and a secret.";
  const body = JSON.stringify(result);
  try {
    const response = await fetch(url, {
      method: "POST",
      body,
      headers: {
        "content-type": "application/json",
        "idempotency-key": result.status === "waiting" ? `${result.id}-waiting` : result.id,
        // A key of its own, so that whoever gets a result cannot send it back as a signed delivery.
        "x-webhook-signature": `sha256=${sign(`reply:${secret}`, body)}`,
      },
      redirect: "manual",
      signal: AbortSignal.any([daemon.signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    await response.body?.cancel();
    return response.ok ? null : `The address answered with status ${response.status}.`;
  } catch (error) {
    // The error's own text has the address, whose path is often a secret.
    const timedOut = error instanceof DOMException && error.name === "TimeoutError";
    return `${new URL(url).host} ${timedOut ? "did not answer in time" : "could not be reached"}.`;
  }
}
