/** Sends a checked request to the model's server, hands its reply to the agent, and settles what it cost. */
import type { Redactor } from "../../config/redact.ts";
import { isObject, type JsonObject, parseJson } from "../../models/json.ts";
import type { ReservedCall } from "../../models/meter.ts";
import type { Endpoint } from "../../models/providers/endpoint.ts";
import { connectionFailure, statusFailure } from "../../models/providers/failures.ts";
import { countTokens } from "../../models/tokens.ts";
import type { Reservation } from "../../protocol/cost.ts";
import { type Meter, Refusal } from "./api.ts";

/** Where either API puts what a model has written. */
const WRITTEN = /^(text|thinking|partial_json|content|arguments|reasoning|reasoning_content)$/;
const PASSED_HEADERS = /^(content-type|retry-after(-ms)?|x-should-retry|(x-)?request-id)$/;

export interface Relay {
  endpoint: Endpoint;
  body: JsonObject;
  meter: Meter;
  redactor: Redactor;
  /** Ends the call. The agent's hanging up does not: the server would bill it all the same, and say nothing. */
  signal: AbortSignal;
  /** Absent for a call that is free. It ends before the agent sees the reply's end. */
  payment?: Pick<ReservedCall, "settle"> & Pick<Reservation, "release">;
}

/** `respond` is called as soon as the reply begins, and this resolves when it is paid for. */
export async function relay(call: Relay, respond: (response: Response) => void): Promise<void> {
  const { endpoint, meter, signal, payment } = call;
  const upstream = await send(call);
  const headers = [...upstream.headers].filter(([name]) => PASSED_HEADERS.test(name));
  if (!upstream.ok) {
    await payment?.release();
    const text = await upstream.text().catch(() => "");
    const { failure, message } = statusFailure(endpoint, upstream, text);
    // A server's own words about a key may quote it.
    if (failure === "settings") throw new Refusal(upstream.status < 400 ? 502 : upstream.status, message);
    return respond(new Response(call.redactor.text(text), { status: upstream.status, headers }));
  }

  const [reply, body] = unreadStream();
  const streamed = upstream.headers.get("content-type")?.includes("event-stream");
  let [rest, writtenTokens] = ["", 0];

  /** Returns whether the agent is to see it. */
  function take(json = ""): boolean {
    const event = parseJson(json);
    writtenTokens += tokensIn(event);
    return !isObject(event) || meter.take(event);
  }

  respond(new Response(body, { headers }));
  try {
    for await (const text of upstream.body?.pipeThrough(new TextDecoderStream(), { signal }) ?? []) {
      rest += text;
      if (!streamed) continue;
      const events = rest.split(/(?<=\n\r?\n)/);
      rest = /\n\r?\n$/.test(rest) ? "" : events.pop()!;
      for (const event of events) if (take(/^data:(.*)/m.exec(event)?.[1])) reply.write(event);
    }
    if (!streamed) take(rest);
  } catch {
    // The agent gets a reply that breaks off. A server stops writing a stream then, but may finish any other reply.
    if (!streamed) writtenTokens = Infinity;
  }
  await payment?.settle(meter.usage, writtenTokens);
  reply.write(rest);
  reply.close();
}

async function send({ endpoint, body, signal, payment }: Relay): Promise<Response> {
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
    throw new Refusal(502, message);
  }
}

function tokensIn(value: unknown, key = ""): number {
  if (typeof value === "string") return WRITTEN.test(key) ? countTokens(value) : 0;
  if (typeof value !== "object" || value === null) return 0;
  return Object.entries(value).reduce((sum, [key, part]) => sum + tokensIn(part, key), 0);
}

/** Writing never waits for the reader, and goes on harmlessly when the reader has gone. */
function unreadStream(): [{ write(text: string): void; close(): void }, ReadableStream<Uint8Array>] {
  const { readable, writable } = new TextEncoderStream();
  const writer = writable.getWriter();
  const ignore = (): void => {};
  return [{
    write: (text) => void writer.write(text).catch(ignore),
    close: () => void writer.close().catch(ignore),
  }, readable];
}
