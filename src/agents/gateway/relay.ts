/** Sends a checked request to the model's server, hands its reply to the agent, and settles what it cost. */
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { isObject, type JsonObject, parseJson } from "../../base/json.ts";
import type { ReservedCall } from "../../models/meter.ts";
import { errorText, replyLimitBytes, tooLongReply, watchBody } from "../../models/providers/bounded.ts";
import type { Endpoint } from "../../models/providers/endpoint.ts";
import { connectionFailure, statusFailure } from "../../models/providers/failures.ts";
import { countTokens } from "../../models/tokens.ts";
import type { Reservation } from "../../protocol/cost.ts";
import type { Redactor } from "../../secrets/redact.ts";
import { GatewayError, type UsageMeter } from "./api.ts";

/** The fields in which either API puts the text that a model has written. */
const WRITTEN = /^(text|thinking|partial_json|content|arguments|reasoning|reasoning_content)$/;
const PASSED_HEADERS = /^(content-type|retry-after(-ms)?|x-should-retry|(x-)?request-id)$/;

export interface RelayedCall {
  endpoint: Endpoint;
  body: JsonObject;
  meter: UsageMeter;
  redactor: Redactor;
  /**
   * Ends the call. If the agent disconnects, the call goes on, because the server would still bill it and we would not
   * learn the cost.
   */
  signal: AbortSignal;
  /** Past this size, the reply is broken off. */
  maxBytes?: number;
  /** Absent for a free call. It is settled before the agent sees the end of the reply. */
  payment?: Pick<ReservedCall, "settle"> & Pick<Reservation, "release">;
}

/** `respond` is called as soon as the reply begins, and this resolves when it is paid for. */
export async function relay(call: RelayedCall, respond: (response: Response) => void): Promise<void> {
  const { endpoint, meter, payment, signal, maxBytes = replyLimitBytes(0) } = call;
  const upstream = watchBody(await send(call), (bytes) => {
    if (bytes > maxBytes) throw tooLongReply(endpoint.name, maxBytes);
  }, signal);
  const headers = [...upstream.headers].filter(([name]) => PASSED_HEADERS.test(name));
  if (!upstream.ok) {
    await payment?.release();
    const text = await errorText(upstream, signal);
    const { failure, message } = statusFailure(endpoint, upstream, text);
    // The server's message about a bad key may quote the key.
    if (failure === "settings") throw new GatewayError(upstream.status < 400 ? 502 : upstream.status, message);
    return respond(new Response(call.redactor.text(text), { status: upstream.status, headers }));
  }

  const { readable, writable } = new TextEncoderStream();
  const reply = writable.getWriter();
  // Writing never waits for the agent, and does not fail when the agent has gone.
  const write = (text: string): void => void reply.write(text).catch(() => {});
  respond(new Response(readable, { headers }));
  if (upstream.headers.get("content-type")?.includes("event-stream")) {
    const writtenTokens = await relayEvents(upstream, meter, write);
    await payment?.settle(meter.usage, writtenTokens);
  } else {
    const text = await upstream.text().catch(() => undefined);
    const json = parseJson(text ?? "");
    if (isObject(json)) meter.take(json);
    // If the connection broke, the server may still have finished the reply and billed all of it.
    await payment?.settle(meter.usage, text === undefined ? Infinity : tokensIn(json));
    write(text ?? "");
  }
  reply.close().catch(() => {});
}

/** Forwards server-sent events as they arrive. Returns an estimate of the tokens that the model wrote in them. */
async function relayEvents(upstream: Response, meter: UsageMeter, write: (text: string) => void): Promise<number> {
  let writtenTokens = 0;
  const parser = createParser({
    onEvent(message) {
      const json = parseJson(message.data);
      writtenTokens += tokensIn(json);
      if (!isObject(json) || meter.take(json)) write(formatEvent(message));
    },
    // Servers send comments to keep a slow connection open.
    onComment: (comment) => write(`: ${comment}\n\n`),
  });
  try {
    for await (const text of upstream.body?.pipeThrough(new TextDecoderStream()) ?? []) parser.feed(text);
    // Some servers leave out the blank line after the last event.
    parser.feed("\n\n");
  } catch {
    // The agent's reply breaks off too. The server stops writing then, so only what has arrived is charged.
  }
  return writtenTokens;
}

function formatEvent({ event, data }: EventSourceMessage): string {
  return `${event ? `event: ${event}\n` : ""}data: ${data.replaceAll("\n", "\ndata: ")}\n\n`;
}

async function send({ endpoint, body, signal, payment }: RelayedCall): Promise<Response> {
  try {
    const headers = { ...endpoint.headers, "content-type": "application/json" };
    // Following a redirect would take the key to a host that nobody chose.
    return await fetch(endpoint.url, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      redirect: "manual",
      signal,
    });
  } catch (error) {
    const { message, options } = connectionFailure(endpoint, error);
    await (options.rejected ? payment?.release() : payment?.settle(undefined, Infinity));
    throw new GatewayError(502, message);
  }
}

function tokensIn(value: unknown, key = ""): number {
  if (typeof value === "string") return WRITTEN.test(key) ? countTokens(value) : 0;
  if (typeof value !== "object" || value === null) return 0;
  return Object.entries(value).reduce((sum, [key, part]) => sum + tokensIn(part, key), 0);
}
