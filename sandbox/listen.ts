import type { Egress } from "./egress/egress.ts";
import { MAX_CONNECTIONS, serveProxyConnection } from "./egress/proxy.ts";
import { listenAsProxy, type ProxyPort } from "./guest/proxy_port.ts";
import { streamsOf } from "./guest/wire.ts";

/** A proxy for one command on a loopback port of the host, for the backends that have no network of their own. */
export function listenOnLoopback(egress: Egress): ProxyPort {
  const ended = new AbortController();
  let connections = 0;
  const proxy = listenAsProxy(async (client) => {
    if (connections >= MAX_CONNECTIONS) return;
    connections++;
    await serveProxyConnection(streamsOf(client), egress, ended.signal);
    connections--;
  });
  return {
    ...proxy,
    [Symbol.dispose]() {
      ended.abort();
      proxy[Symbol.dispose]();
    },
  };
}
