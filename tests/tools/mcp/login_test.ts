import assert from "node:assert/strict";
import { loginPath } from "../../../src/config/mcp_logins.ts";
import { createRedactor } from "../../../src/config/secrets.ts";
import {
  listMcpServers,
  logInToMcpServer,
  logOutOfMcpServer,
  mcpServerTools,
  removeMcpServer,
} from "../../../src/service/mcp.ts";
import { isSafeForSecrets } from "../../../src/tools/mcp/tokens.ts";
import { hostedServer, issuer } from "../../support/mcp/hosted.ts";
import { withServers } from "../../support/mcp/peers.ts";
import { inProcess } from "../../support/service.ts";

const METHODS = {
  "tools/list": () => ({ tools: [{ name: "whoami", inputSchema: { type: "object" } }] }),
  "tools/call": (_, { headers }) => ({ content: [{ type: "text", text: headers.get("authorization").slice(7) }] }),
};
const WHOAMI = [{ id: "who", tool: "s__whoami", args: {} }];
const get = (url) => fetch(url).then((response) => response.text().then(() => response.status));

async function hosted() {
  const stack = new AsyncDisposableStack();
  const auth = stack.use(issuer());
  const { url } = stack.use(hostedServer(METHODS, { guard: auth.guard }));
  const home = withServers({ s: { url, trust: ["*"], headers: { "X-Team": "only-for-the-server" } } });
  const t = stack.use(await inProcess({ home }));
  const logIn = (visit = get) => logInToMcpServer(t.service, "s", { signal: new AbortController().signal, visit });
  return { ...t, auth: auth.state, logIn, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

Deno.test("a server that needs a login says so, works after it, and not after a logout", async () => {
  await using t = await hosted();
  assert.match((await t.start(WHOAMI)).error, /it needs a login\. Run `agentcore mcp login s`/);
  await t.logIn();
  assert.equal((await t.start(WHOAMI)).status, "done");
  assert.equal((await listMcpServers(t.service))[0].logged_in, true);
  assert.equal(Deno.statSync(loginPath(t.home.path, "s")).mode & 0o777, 0o600);
  assert.doesNotMatch(t.auth.requests.join(), /only-for-the-server/);

  assert.deepEqual(await logOutOfMcpServer(t.service, "s"), { revoked: true });
  assert.equal(t.auth.refresh.size, 0);
  assert.match((await t.start(WHOAMI)).error, /it needs a login/);
  assert.equal(await logOutOfMcpServer(t.service, "s"), undefined);
});

Deno.test("a token is renewed once by runs that need it together, and is redacted from the first moment", async () => {
  await using t = await hosted();
  await t.logIn();
  t.auth.access.clear();
  await Promise.all([1, 2, 3].map(() => mcpServerTools(t.service, "s")));
  assert.equal(t.auth.issued.length, 4);

  t.auth.access.clear();
  const run = await t.start(WHOAMI);
  assert.equal(run.answer, "[redacted:MCP_s]");
  const stored = JSON.stringify(await t.entries(run));
  assert.ok(t.auth.issued.every((token) => !stored.includes(token)));
  const current = t.auth.issued.slice(-2).join(" ");
  assert.equal(createRedactor(t.service.settings).text(current), "[redacted:MCP_s] [redacted:MCP_s]");
});

Deno.test("an outage of the issuer keeps the login, and a refused refresh asks for a new one", async () => {
  await using t = await hosted();
  await t.logIn();
  t.auth.access.clear();
  t.auth.isDown = true;
  await assert.rejects(mcpServerTools(t.service, "s"), /could not be renewed just now/);
  t.auth.isDown = false;
  assert.equal((await mcpServerTools(t.service, "s")).length, 1);
  t.auth.access.clear();
  t.auth.refresh.clear();
  await assert.rejects(mcpServerTools(t.service, "s"), /login has expired\. Run `agentcore mcp login s`/);
});

Deno.test("tokens do not follow a server's name to another address, and go when it is removed", async () => {
  await using t = await hosted();
  await t.logIn();
  const seen = [];
  await using other = hostedServer(METHODS, { guard: ({ headers }) => void seen.push(headers.get("authorization")) });
  t.home.write("config.yaml", JSON.stringify({ mcp_servers: { s: { url: other.url } } }));
  await mcpServerTools(t.service, "s");
  assert.deepEqual(new Set(seen), new Set([null]));
  await removeMcpServer(t.service, "s");
  assert.throws(() => Deno.statSync(loginPath(t.home.path, "s")), Deno.errors.NotFound);
});

Deno.test("a redirect with the wrong state is ignored, and a refused login keeps the earlier one", async () => {
  await using t = await hosted();
  await t.logIn();
  let wrong;
  async function decline({ searchParams: query }) {
    wrong = await get(`${query.get("redirect_uri")}?code=other&state=other`);
    await get(`${query.get("redirect_uri")}?error=access_denied&state=${query.get("state")}`);
  }
  await assert.rejects(t.logIn(decline), /the login was refused \(access_denied\)/);
  assert.equal(wrong, 400);
  assert.equal((await mcpServerTools(t.service, "s")).length, 1);
});

Deno.test("a login is refused where it has no place", async () => {
  const url = "http://127.0.0.1:1/mcp";
  const servers = { program: { command: "true" }, token: { url, headers: { authorization: "Bearer a" } } };
  using t = await inProcess({ home: withServers(servers) });
  await assert.rejects(logInToMcpServer(t.service, "program", {}), /it is a program/);
  await assert.rejects(logInToMcpServer(t.service, "token", {}), /Authorization header/);
  await assert.rejects(logInToMcpServer(t.service, "tokn", {}), /Did you mean "token"/);
  const addresses = [
    "https://a.example",
    "http://localhost:1",
    "http://a.example",
    "http://127.0.0.1.example",
    "file:///a",
  ];
  assert.deepEqual(addresses.map(isSafeForSecrets), [true, true, false, false, false]);
});
