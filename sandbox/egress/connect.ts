import { messageOf, ToolError } from "../../src/base/errors.ts";
import { untilAborted } from "../../src/base/wait.ts";
import { joinHostPort } from "./hosts.ts";
import { encodeHead, MessageReader } from "./http_message.ts";
import { type Destination, proxyRefusal, unknownHost, type Upstream } from "./upstream.ts";

/** How long an address that stays silent may hold up the next one. */
const ATTEMPT_MS = 4_000;
const LAST_ATTEMPT_MS = 30_000;

/** Connects to the first admitted address that answers. */
export async function connect({ host, port, addresses }: Destination, signal: AbortSignal): Promise<Deno.TcpConn> {
  if (addresses.length === 0) throw unknownHost(host);
  // IPv4 goes first: many networks hand out IPv6 addresses that lead nowhere.
  const ordered = addresses.toSorted((a, b) => Number(a.includes(":")) - Number(b.includes(":")));
  let reason: string | undefined;
  for (const [index, hostname] of ordered.entries()) {
    const timeout = AbortSignal.timeout(index === ordered.length - 1 ? LAST_ATTEMPT_MS : ATTEMPT_MS);
    try {
      const connection = await Deno.connect({ hostname, port, signal: AbortSignal.any([signal, timeout]) });
      connection.setNoDelay(true);
      return connection;
    } catch (error) {
      signal.throwIfAborted();
      reason ??= timeout.aborted ? "no answer" : messageOf(error).replace(/ \(os error \d+\)/, "");
    }
  }
  throw new ToolError(`Cannot connect to ${joinHostPort(host, port)}: ${reason}`);
}

/** Connects to the machine's proxy. With `tunnelTo`, a HOST:PORT, the connection then leads on to there. */
export async function connectToProxy(
  upstream: Upstream,
  tunnelTo: string | undefined,
  signal: AbortSignal,
): Promise<Deno.Conn> {
  const limited = AbortSignal.any([signal, AbortSignal.timeout(LAST_ATTEMPT_MS)]);
  let connection: Deno.Conn | undefined;
  try {
    const plain = connection = await Deno.connect({ hostname: upstream.host, port: upstream.port, signal: limited });
    if (upstream.secure) connection = await Deno.startTls(plain, { hostname: upstream.host });
    if (tunnelTo) await untilAborted(openTunnel(connection, upstream, tunnelTo), limited);
    return connection;
  } catch (error) {
    connection?.close();
    signal.throwIfAborted();
    throw new ToolError(`Cannot connect: ${proxyRefusal(upstream, messageOf(error))}`);
  }
}

async function openTunnel(connection: Deno.Conn, { headers }: Upstream, target: string): Promise<void> {
  const startLine = `CONNECT ${target} HTTP/1.1`;
  await writeAll(connection, encodeHead({ startLine, headers: [["Host", target], ...headers] }));
  // One byte is read at a time, because whatever follows the head is the server's.
  const answer = await new MessageReader(async () => {
    const byte = new Uint8Array(1);
    return await connection.read(byte) ? byte : undefined;
  }).head();
  if (!/^\S+ 2\d\d/.test(answer.startLine)) throw new Error(`it answered ${answer.startLine.replace(/^\S+ /, "")}`);
}

export async function writeAll(connection: Deno.Conn, bytes: Uint8Array): Promise<void> {
  for (let sent = 0; sent < bytes.length;) sent += await connection.write(bytes.subarray(sent));
}
