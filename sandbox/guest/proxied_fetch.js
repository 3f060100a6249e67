// `fetch` for the deno backend, where code may connect to the proxy's port and nothing else. Deno's own fetch demands
// permission for the host that the URL names, even when it goes through a proxy. This file enforces nothing.
import http from "node:http";
import { isIP } from "node:net";
import { Readable } from "node:stream";
import tls from "node:tls";

const MAX_REDIRECTS = 20;

export async function fetchThrough(port, request) {
  let url = new URL(request.url);
  let method = request.method;
  let body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
  const headers = new Headers({ accept: "*/*", "user-agent": navigator.userAgent });
  request.headers.forEach((value, name) => headers.set(name, value));

  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const reply = await send(port, url, { method, headers, body, signal: request.signal });
    const redirected = [301, 302, 303, 307, 308].includes(reply.statusCode) && reply.headers.location;
    if (!redirected || request.redirect === "manual") return toResponse(reply, url, redirects > 0);
    reply.destroy();
    if (request.redirect === "error") break;
    const next = new URL(reply.headers.location, url);
    if (next.origin !== url.origin) ["authorization", "cookie"].forEach((name) => headers.delete(name));
    if (reply.statusCode < 307 && method !== "HEAD") [method, body] = ["GET", undefined];
    url = next;
  }
  throw new TypeError(`Cannot fetch ${request.url}: too many redirects`);
}

async function send(port, url, { method, headers, body, signal }) {
  const socket = url.protocol === "https:" ? await tunnel(port, url, signal) : undefined;
  const route = socket
    ? { path: url.pathname + url.search, createConnection: () => socket }
    : { path: url.origin + url.pathname + url.search, agent: false };
  const all = { ...Object.fromEntries(headers), host: url.host, ...(body && { "content-length": body.length }) };
  return new Promise((resolve, reject) => {
    http.request({ host: "127.0.0.1", port, method, headers: all, signal, ...route }, resolve)
      .on("error", reject).end(body);
  });
}

function tunnel(port, url, signal) {
  const path = `${url.hostname}:${url.port || 443}`;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  return new Promise((resolve, reject) => {
    http.request({ host: "127.0.0.1", port, method: "CONNECT", path, headers: { host: path }, signal, agent: false })
      .on("connect", (reply, socket) => {
        if (reply.statusCode === 200) return resolve(tls.connect({ socket, host, servername: isIP(host) ? "" : host }));
        socket.destroy();
        reject(new TypeError(`Cannot fetch ${url}: the proxy answered ${reply.statusCode} ${reply.statusMessage}`));
      }).on("error", reject).end();
  });
}

function toResponse(reply, url, redirected) {
  const headers = new Headers();
  for (const [name, values] of Object.entries(reply.headers)) [values].flat().forEach((v) => headers.append(name, v));
  let body = [204, 205, 304].includes(reply.statusCode) ? (reply.resume(), null) : Readable.toWeb(reply);
  const encoding = headers.get("content-encoding");
  if (encoding === "gzip" || encoding === "deflate") body = body?.pipeThrough(new DecompressionStream(encoding));
  const response = new Response(body, { status: reply.statusCode, statusText: reply.statusMessage, headers });
  return Object.defineProperties(response, { url: { value: url.href }, redirected: { value: redirected } });
}
