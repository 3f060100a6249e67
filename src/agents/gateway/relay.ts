/** Sends a checked request to the model's server, hands its reply to the agent, and settles what it cost. */
import type { Redactor } from "../../config/redact.ts";
import { isObject, type JsonObject, parseJson } from "../../models/json.ts";
import type { Endpoint } from "../../models/providers/endpoint.ts";
import { connectionFailure, statusFailure } from "../../models/providers/failures.ts";
import type { Usage } from "../../protocol/cost.ts";
import { type Meter, Refusal } from "./api.ts";

const PASSED_HEADERS = /^(content-type|retry-after(-ms)?|x-should-retry|(x-)?request-id)$/;

export interface Relay {
  endpoint: Endpoint;
  body: JsonObject;
  meter: Meter;
  redactor: Redactor;
  /** Ends the call. The agent's hanging up does not: the server would bill it all the same, and say nothing. */
  signal: AbortSignal;
  /** Called once, before the agent sees the reply's end. */
  settle(cost: Usage | "nothing" | "unknown"): Promise<void>;
}

/** `respond` is called as soon as the reply begins, and this resolves when it is paid for. */
export async function relay(call: Relay, respond: (response: Response) => void): Promise<void> {
  const { endpoint, meter, signal } = call;
  const upstream = await send(call);
  const headers = [...upstream.headers].filter(([name]) => PASSED_HEADERS.test(name));
  if (!upstream.ok) {
    await call.settle("nothing");
    const text = await upstream.text().catch(() => "");
    const { failure, message } = statusFailure(endpoint, upstream, text);
    // A server's own words about a key may quote it.
    if (failure === "settings") throw new Refusal(upstream.status < 400 ? 502 : upstream.status, message);
    return respond(new Response(call.redactor.text(text), { status: upstream.status, headers }));
  }

  const [reply, body] = unreadStream();
  const streamed = upstream.headers.get("content-type")?.includes("event-stream");
  let rest = "";
  try {
    respond(new Response(body, { headers }));
    for await (const text of upstream.body?.pipeThrough(new TextDecoderStream(), { signal }) ?? []) {
      const events = streamed ? (rest + text).split(/(?<=\r?\n\r?\n)/) : [rest + text];
      rest = streamed && /\n\r?\n$/.test(events.at(-1)!) ? "" : events.pop()!;
      for (const event of events) if (isShown(event, meter)) reply.write(event);
    }
    const whole = streamed ? undefined : parseJson(rest);
    if (isObject(whole)) meter.take(whole);
    await call.settle(meter.usage ?? "unknown");
    reply.write(rest);
  } catch {
    // The agent gets a reply that breaks off, as it would from the server itself.
    await call.settle("unknown");
  }
  reply.close();
}

async function send({ endpoint, body, signal, settle }: Relay): Promise<Response> {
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
    await settle(options.rejected ? "nothing" : "unknown");
    throw new Refusal(502, message);
  }
}

function isShown(event: string, meter: Meter): boolean {
  const data = parseJson(/^data:(.*)/m.exec(event)?.[1] ?? "");
  return !isObject(data) || meter.take(data);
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
