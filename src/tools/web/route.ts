/** How a request reaches a host that was admitted: straight to its checked addresses, or through the machine's proxy. */
import { type ClientRequest, request as plainRequest } from "node:http";
import { request as secureRequest, type RequestOptions } from "node:https";
import { isIP, type LookupFunction, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import type { Egress } from "../../../sandbox/egress/egress.ts";
import { joinHostPort } from "../../../sandbox/egress/hosts.ts";
import { proxyRefusal, unknownHost, type Upstream, upstreamFor } from "../../../sandbox/egress/upstream.ts";

type Options = Omit<RequestOptions, "headers"> & { headers: Record<string, string | number>; signal: AbortSignal };

export async function openRequest(url: URL, options: Options, egress: Egress): Promise<ClientRequest> {
  const isSecure = url.protocol === "https:";
  const [host, port] = [url.hostname.replace(/^\[|\]$/g, ""), Number(url.port || (isSecure ? 443 : 80))];
  const path = url.pathname + url.search;
  const addresses = await egress.admit(host, port, options.signal);
  const upstream = upstreamFor(isSecure ? "https" : "http", { host, port, addresses });
  if (!upstream) {
    if (addresses.length === 0) throw unknownHost(host);
    // A pooled connection might have been admitted for another run.
    const direct = { ...options, host, port, path, lookup: lookupGiving(addresses), agent: false };
    return (isSecure ? secureRequest : plainRequest)(direct);
  }
  // A Host header of the caller's could pick another site on the same server.
  const headers = { ...options.headers, host: url.host };
  if (!isSecure) return askProxy(upstream, { ...options, path: url.origin + path, headers });
  const socket = await tunnel(upstream, joinHostPort(host, port), options.signal);
  const createConnection = (): Socket => connectTls({ socket, host, servername: isIP(host) ? undefined : host });
  return secureRequest({ ...options, host, port, path, headers, createConnection });
}

function lookupGiving(checked: string[]): LookupFunction {
  const addresses = checked.map((address) => ({ address, family: isIP(address) }));
  return (_name, { all }, answer) =>
    queueMicrotask(() => all ? answer(null, addresses) : answer(null, addresses[0]!.address, addresses[0]!.family));
}

function askProxy({ host, port, secure, headers: login }: Upstream, options: Options): ClientRequest {
  const headers = { ...options.headers, ...Object.fromEntries(login) };
  const servername = isIP(host) ? "" : host;
  return (secure ? secureRequest : plainRequest)({ ...options, host, port, servername, headers, agent: false });
}

function tunnel(upstream: Upstream, target: string, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    askProxy(upstream, { method: "CONNECT", path: target, headers: { host: target }, signal })
      .on("connect", ({ statusCode, statusMessage }, socket) => {
        if (statusCode === 200) return resolve(socket);
        socket.destroy();
        reject(new Error(proxyRefusal(upstream, `it answered ${statusCode} ${statusMessage}`)));
      })
      .on("error", (error) => reject(new Error(proxyRefusal(upstream, error.message))))
      .end();
  });
}
