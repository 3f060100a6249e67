/** MCP servers at loopback URLs. They are written by hand, since the SDK's server would not send what is malformed. */
import { createHash } from "node:crypto";

function listen(handler) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handler);
  return { origin: `http://127.0.0.1:${server.addr.port}`, [Symbol.asyncDispose]: () => server.shutdown() };
}

/** `methods` give the result of each request. `guard` may answer in their place. */
export function hostedServer(methods, { guard, modern = false } = {}) {
  const capabilities = { tools: {}, ..."resources/list" in methods && { resources: {} } };
  const greeting = modern
    ? { "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities }) }
    : { initialize: () => ({ protocolVersion: "2025-11-25", capabilities, serverInfo: { name: "t", version: "1" } }) };
  const envelope = modern && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  const server = listen(async (request) => {
    const refusal = guard?.(request);
    if (refusal) return refusal;
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const { id, method, params } = await request.json();
    if (id === undefined) return new Response(null, { status: 202 });
    const result = { ...greeting, ...methods }[method]?.(params ?? {}, request);
    const error = { code: -32601, message: "Method not found" };
    return Response.json({ jsonrpc: "2.0", id, ...result ? { result: { ...envelope, ...result } } : { error } });
  });
  return { ...server, url: `${server.origin}/mcp` };
}

/** An authorisation server that checks PKCE, and takes each code and refresh token once. */
export function issuer() {
  const state = { access: new Set(), refresh: new Set(), issued: [], requests: [], isDown: false };
  const codes = new Map();
  function tokens() {
    const [access_token, refresh_token] = [1, 2].map(() => `plain${crypto.randomUUID().slice(0, 8)}words`);
    state.access.add(access_token);
    state.refresh.add(refresh_token);
    state.issued.push(access_token, refresh_token);
    return Response.json({ access_token, refresh_token, token_type: "Bearer" });
  }
  const server = listen(async (request) => {
    const { origin, pathname, searchParams: query } = new URL(request.url);
    const body = await request.text();
    const form = new URLSearchParams(body);
    state.requests.push(`${pathname} ${JSON.stringify([...request.headers])} ${body}`);
    if (state.isDown) return new Response("Down", { status: 503 });
    switch (pathname) {
      case "/.well-known/oauth-authorization-server":
        return Response.json({
          issuer: origin,
          ...{ authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` },
          ...{ registration_endpoint: `${origin}/register`, revocation_endpoint: `${origin}/revoke` },
          ...{ response_types_supported: ["code"], code_challenge_methods_supported: ["S256"] },
        });
      case "/register":
        return Response.json({ ...JSON.parse(body), client_id: "client" }, { status: 201 });
      case "/authorize": {
        const code = crypto.randomUUID();
        codes.set(code, query.get("code_challenge"));
        return Response.redirect(`${query.get("redirect_uri")}?code=${code}&state=${query.get("state")}`);
      }
      case "/token": {
        const challenge = createHash("sha256").update(form.get("code_verifier") ?? "").digest("base64url");
        const isGood = form.has("code")
          ? codes.get(form.get("code")) === challenge && codes.delete(form.get("code"))
          : state.refresh.delete(form.get("refresh_token"));
        return isGood ? tokens() : Response.json({ error: "invalid_grant" }, { status: 400 });
      }
      case "/revoke":
        state.refresh.delete(form.get("token"));
        return new Response();
    }
    return new Response(null, { status: 404 });
  });
  /** For a `hostedServer` that takes this issuer's tokens. */
  function guard({ url, headers }) {
    const { origin, pathname } = new URL(url);
    if (pathname === "/about") {
      return Response.json({ resource: `${origin}/mcp`, authorization_servers: [server.origin] });
    }
    if (state.access.has(headers.get("authorization")?.replace("Bearer ", ""))) return undefined;
    const challenge = `Bearer resource_metadata="${origin}/about"`;
    return new Response(null, { status: 401, headers: { "www-authenticate": challenge } });
  }
  return { ...server, state, guard };
}
