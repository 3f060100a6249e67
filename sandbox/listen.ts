import { closeSync, openSync } from "node:fs";
import type { Egress } from "./egress/egress.ts";
import relay from "./guest/relay.pl" with { type: "text" };
import { type Connection, streamsOf } from "./guest/wire.ts";

/** With these, a socket and a command, Perl runs the command with that socket as its proxy. */
export const RELAY_ARGS = ["-e", relay, "-e", "relay(@ARGV)"];

/** Each connection holds descriptors of agentcore's, which a command must not be able to use up. */
export const MAX_CONNECTIONS = 128;

/** Hands one connection from the sandbox to the proxy. Most commands make none, so that loads late. */
export async function serve(connection: Connection, egress: Egress, signal: AbortSignal): Promise<void> {
  const { serveProxyConnection } = await import("./egress/proxy.ts");
  // A connection that breaks is the command's to notice.
  await serveProxyConnection(connection, egress, signal).catch(() => {});
}

/** A proxy for one command, on a unix socket in `folder`. Linux only. */
export function listenOnSocket(folder: string, egress: Egress): Disposable & { path: string } {
  // Deno removes the socket a little after closing it, by which time the descriptor may be another command's.
  const name = `${crypto.randomUUID()}.sock`;
  // The folder's own path may be longer than the 107 bytes that a socket's can be.
  const descriptor = openSync(folder, "r");
  const proxy = accept(Deno.listen({ transport: "unix", path: `/proc/self/fd/${descriptor}/${name}` }), egress);
  return {
    path: `${folder}/${name}`,
    [Symbol.dispose]() {
      proxy[Symbol.dispose]();
      closeSync(descriptor);
    },
  };
}

/** A proxy for one command, on a loopback port of the host. */
export function listenOnLoopback(egress: Egress): Disposable & { port: number; env: Record<string, string> } {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const url = `http://127.0.0.1:${listener.addr.port}`;
  const env = { HTTP_PROXY: url, HTTPS_PROXY: url, http_proxy: url, https_proxy: url };
  return { ...accept(listener, egress), port: listener.addr.port, env };
}

function accept(listener: Deno.Listener, egress: Egress): Disposable {
  const ended = new AbortController();
  const open = new Set<Deno.Conn>();

  function drop(connection: Deno.Conn): void {
    open.delete(connection);
    connection[Symbol.dispose]();
  }

  (async () => {
    for await (const connection of listener) {
      open.add(connection);
      if (open.size > MAX_CONNECTIONS) drop(connection);
      else serve(streamsOf(connection), egress, ended.signal).finally(() => drop(connection));
    }
  })().catch(() => {});

  return {
    [Symbol.dispose]() {
      ended.abort();
      listener.close();
      open.forEach(drop);
    },
  };
}
