import { DeniedError, messageOf } from "../../src/base/errors.ts";
import { sleep } from "../../src/base/wait.ts";
import { connect, connectToProxy, writeAll } from "./connect.ts";
import type { Egress } from "./egress.ts";
import { joinHostPort } from "./hosts.ts";
import { closingHeaders, encodeHead, type Head, MalformedError, MessageReader } from "./http_message.ts";
import { type Upstream, upstreamFor } from "./upstream.ts";

/** Each connection holds descriptors of agentcore's, which a command must not be able to use up. */
export const MAX_CONNECTIONS = 128;
const READ_BYTES = 65_536;
/** How long a refused client may go on sending. Hanging up on it at once could lose it the refusal. */
const LINGER_MS = 1_000;

interface ProxyClient {
  reader: MessageReader;
  writer: WritableStreamDefaultWriter<Uint8Array>;
}

interface ProxyRoute {
  host: string;
  port: number;
  /** What the server gets in place of the client's request. A tunnel has none. */
  request?: { head: Head; body: AsyncIterable<Uint8Array> };
}

/**
 * Serves one connection to the proxy: a CONNECT tunnel, or a single plain request. No second request is read, so none
 * can reach a host that only the first was allowed. It never rejects, and it closes both of the client's streams.
 */
export async function serveProxyConnection(
  streams: { readable: ReadableStream<Uint8Array>; writable: WritableStream<Uint8Array> },
  egress: Egress,
  signal: AbortSignal,
): Promise<void> {
  const [source, writer] = [streams.readable.getReader(), streams.writable.getWriter()];
  const client = { reader: new MessageReader(async () => (await source.read()).value), writer };
  const over = new AbortController();
  const ended = AbortSignal.any([signal, over.signal]);
  try {
    signal.throwIfAborted();
    await new Promise((resolve, reject) => {
      ended.addEventListener("abort", reject);
      writer.closed.catch(reject);
      serve(client, egress, ended).then(() => writer.close()).then(resolve, reject);
    });
  } catch (error) {
    // One side hung up or the run is over, so there is nobody left to tell.
    writer.abort(error).catch(ignore);
  } finally {
    over.abort();
    source.cancel().catch(ignore);
  }
}

async function serve(client: ProxyClient, egress: Egress, signal: AbortSignal): Promise<void> {
  let route: ProxyRoute, server: Deno.Conn;
  try {
    route = await readRoute(client.reader);
    const { host, port, request } = route;
    const destination = { host, port, addresses: await egress.admit(host, port, signal) };
    const upstream = upstreamFor(request ? "http" : "https", destination);
    if (upstream && request) request.head = forProxy(request.head, upstream);
    server = upstream
      ? await connectToProxy(upstream, request ? undefined : joinHostPort(host, port), signal)
      : await connect(destination, signal);
  } catch (error) {
    if (error instanceof MalformedError) {
      return refuse(client, 400, `Cannot proxy the request: ${error.message}`, signal);
    }
    return refuse(client, error instanceof DeniedError ? 403 : 502, messageOf(error), signal);
  }
  if (signal.aborted) return server.close();
  signal.addEventListener("abort", () => server.close());
  await new Promise((resolve, reject) => {
    upload(client.reader, server, route).catch(reject);
    download(server, client, route, signal).then(resolve, reject);
  });
}

async function readRoute(reader: MessageReader): Promise<ProxyRoute> {
  const head = await reader.head();
  const [, method, target = "", version] = /^([A-Z-]+) (\S+) (HTTP\/1\.[01])$/.exec(head.startLine) ?? [];
  const form = method === "CONNECT" ? /^([^/\\?#@]+:\d+)$/ : /^http:\/\/([^/\\?#@]+)([/?][^#]*)?$/i;
  const [, authority = "", path = ""] = form.exec(target) ?? [];
  const url = URL.parse(`http://${authority}`);
  if (!url) throw new MalformedError("it must be CONNECT HOST:PORT, or name a whole http:// address");
  const place = { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port || 80) };
  if (method === "CONNECT") return place;

  // The client's own Host header could pick another site on the same server.
  const headers = closingHeaders([["Host", url.host], ...head.headers.filter(([name]) => !/^host$/i.test(name))]);
  const startLine = `${method} ${path.startsWith("/") ? "" : "/"}${path} ${version}`;
  return { ...place, request: { head: { startLine, headers }, body: reader.body(head) } };
}

/** A proxy needs the whole address in the request's first line. */
function forProxy({ startLine, headers }: Head, upstream: Upstream): Head {
  const host = headers.find(([name]) => name === "Host")?.[1];
  return { startLine: startLine.replace(" ", () => ` http://${host}`), headers: [...headers, ...upstream.headers] };
}

async function upload(reader: MessageReader, server: Deno.Conn, { request }: ProxyRoute): Promise<void> {
  // A server that stops reading may still send an answer, so a failed write does not end the connection.
  const send = (bytes: Uint8Array): Promise<void> => writeAll(server, bytes).catch(ignore);
  if (request) await send(encodeHead(request.head));
  for await (const bytes of request?.body ?? reader.bytes()) await send(bytes);
  await discard(reader);
  await server.closeWrite().catch(ignore);
}

async function download(
  server: Deno.Conn,
  client: ProxyClient,
  route: ProxyRoute,
  signal: AbortSignal,
): Promise<void> {
  // The connection's own streams are no use here: the end of either closes both directions.
  const buffer = new Uint8Array(READ_BYTES);
  const reader = new MessageReader(async () => {
    const count = await server.read(buffer);
    return count === null ? undefined : buffer.slice(0, count);
  });
  let head: Head = { startLine: "HTTP/1.1 200 Connection established", headers: [] };
  if (route.request) {
    try {
      while (/^\S+ 1\d\d/.test((head = await reader.head()).startLine)) await client.writer.write(encodeHead(head));
      head.headers = closingHeaders(head.headers);
    } catch (error) {
      return refuse(client, 502, `Cannot read the answer from ${route.host}: ${messageOf(error)}`, signal);
    }
  }
  await client.writer.write(encodeHead(head));
  for await (const bytes of reader.bytes()) await client.writer.write(bytes);
}

async function refuse(client: ProxyClient, status: number, message: string, signal: AbortSignal): Promise<void> {
  const body = new TextEncoder().encode(`${message}\n`);
  // The status line says it too, since that is all that most clients show of a refused tunnel.
  const startLine = `HTTP/1.1 ${status} ${message.replace(/[^ -~]/g, "?").slice(0, 800)}`;
  const headers = closingHeaders([["Content-Type", "text/plain; charset=utf-8"], ["Content-Length", `${body.length}`]]);
  await client.writer.write(new Uint8Array([...encodeHead({ startLine, headers }), ...body]));
  await Promise.race([discard(client.reader), sleep(LINGER_MS, signal)]);
}

async function discard(reader: MessageReader): Promise<void> {
  for await (const _ of reader.bytes());
}

function ignore(): void {}
