/** Seatbelt has no loopback of its own, so commands may reach just those ports on which their own servers listen. */
import type { Egress } from "../egress/egress.ts";
import { findProgram } from "../paths.ts";

interface Listener {
  /** The family and the address, such as "IPv4 127.0.0.1" or "IPv6 *". */
  address: string;
  port: number;
}

/** The TCP ports on which these process groups listen, and nothing else does. */
export async function portsOf(groups: Set<number>): Promise<number[]> {
  if (groups.size === 0) return [];
  const [lsof, netstat] = await Promise.all([
    outputOf("lsof", "-nP", "-iTCP", "-sTCP:LISTEN", "-Fgftn"),
    Deno.build.os === "darwin" ? outputOf("netstat", "-an", "-p", "tcp") : "",
  ]);
  return exclusivePorts(groups, lsof, netstat);
}

/**
 * Two programs can listen on one port at different addresses. A command could so claim the port of a user's service,
 * which is why a shared port does not count. lsof names each owner, but only netstat shows other accounts' sockets.
 */
export function exclusivePorts(groups: Set<number>, lsof: string, netstat: string): number[] {
  const [own, others]: [Listener[], Listener[]] = [[], []];
  for (const process of lsof.split(/^p\d+\n/m)) {
    const list = groups.has(Number(/^g(\d+)$/m.exec(process)?.[1])) ? own : others;
    for (const [, family, host, port] of process.matchAll(/^t(\w+)\nn\[?(.*?)\]?:(\d+)$/gm)) {
      list.push({ address: `${family} ${host}`, port: Number(port) });
    }
  }
  for (const [, version, host, port] of netstat.matchAll(/^tcp(\d+) +\d+ +\d+ +(\S+)\.(\d+) .* LISTEN\b/gm)) {
    const listener = { address: `${version === "4" ? "IPv4" : "IPv6"} ${host}`, port: Number(port) };
    if (!own.some(({ address, port }) => address === listener.address && port === listener.port)) others.push(listener);
  }
  const portsIn = (list: Listener[]): Set<number> => new Set(list.map(({ port }) => port));
  return [...portsIn(own).difference(portsIn(others))];
}

/** A profile names only the ports that were open when its command started. The proxy also finds later ones. */
export function withOwnPorts(egress: Egress, groups: () => Set<number>): Egress {
  return {
    async admit(host, port, signal) {
      const isOwn = ["localhost", "127.0.0.1"].includes(host) && (await portsOf(groups())).includes(port);
      return isOwn ? ["127.0.0.1", "::1"] : await egress.admit(host, port, signal);
    },
  };
}

async function outputOf(name: string, ...args: string[]): Promise<string> {
  const program = findProgram(name, ["/usr/sbin", "/usr/bin"]);
  if (!program) return "";
  return new TextDecoder().decode((await new Deno.Command(program, { args, clearEnv: true }).output()).stdout);
}
