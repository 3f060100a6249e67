import { messageOf, ToolError } from "../../src/protocol/errors.ts";
import type { Egress } from "./egress.ts";
import { joinHostPort } from "./hosts.ts";

/** How long an address that stays silent may hold up the next one. */
const ATTEMPT_MS = 4_000;
const LAST_ATTEMPT_MS = 30_000;

/** Connects to the first admitted address that answers. */
export async function connect(egress: Egress, host: string, port: number, signal: AbortSignal): Promise<Deno.TcpConn> {
  const addresses = await egress.admit(host, port, signal);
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
