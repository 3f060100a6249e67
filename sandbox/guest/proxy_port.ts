/** A command's HTTP proxy on the sandbox's own loopback. It only passes bytes on: agentcore decides what may leave. */
import { type ByteStreams, streamsOf } from "./wire.ts";

const MAX_HEAD_BYTES = 65_536;
const LOCAL_REQUEST = /^\w+ (?:http:\/\/)?(?:localhost|127\.0\.0\.1):(\d+)[ /]/;

/** Carries one connection to agentcore, and returns when it has ended. */
type Forward = (client: ByteStreams) => Promise<void>;

export interface ProxyPort extends Disposable {
  port: number;
  env: Record<string, string>;
}

/** Listens on a free loopback port, and closes each connection when `serve` has finished with it. */
export function listenAsProxy(serve: (client: Deno.Conn, port: number) => Promise<void>): ProxyPort {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const { port } = listener.addr;
  (async () => {
    // A broken connection is for the command to notice and report.
    for await (const client of listener) serve(client, port).catch(() => {}).finally(() => client[Symbol.dispose]());
  })().catch(() => {});
  const url = `http://127.0.0.1:${port}`;
  const env = { HTTP_PROXY: url, HTTPS_PROXY: url, http_proxy: url, https_proxy: url };
  return { port, env, [Symbol.dispose]: () => listener.close() };
}

/** A server that a command started is inside the sandbox, where agentcore cannot reach it, so it is served from here. */
export async function routeConnection(client: Deno.Conn, proxyPort: number, forward: Forward): Promise<void> {
  const head = await readHead(client);
  const port = Number(LOCAL_REQUEST.exec(head)?.[1] ?? proxyPort);
  using server = port === proxyPort ? undefined : await Deno.connect({ port }).catch(() => undefined);
  if (!server) return await forward(streamsOf(client, bytesOf(head)));

  const isTunnel = head.startsWith("CONNECT ");
  const request = isTunnel
    ? head.replace(/^.*?\r\n\r\n/s, "")
    : head.replace(/ http:\/\/[^/ ]+\/?(.*\r\n)/, " /$1Connection: close\r\n");
  const answer = isTunnel ? "HTTP/1.1 200 OK\r\n\r\n" : "";
  await splice(streamsOf(client, bytesOf(request)), streamsOf(server, bytesOf(answer)));
}

export async function splice(a: ByteStreams, b: ByteStreams): Promise<void> {
  await Promise.allSettled([a.readable.pipeTo(b.writable), b.readable.pipeTo(a.writable)]);
}

/** Reads up to the end of the headers or a little further. Each character of the result stands for one byte. */
async function readHead(client: Deno.Conn): Promise<string> {
  const buffer = new Uint8Array(4096);
  let head = "";
  while (!/\n\r?\n/.test(head) && head.length < MAX_HEAD_BYTES) {
    const count = await client.read(buffer);
    if (count === null) break;
    head += String.fromCharCode(...buffer.subarray(0, count));
  }
  return head;
}

const bytesOf = (text: string): Uint8Array => Uint8Array.from(text, (character) => character.charCodeAt(0));
