import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import assert from "node:assert/strict";
import * as z from "zod";
import { describeCard } from "../../../src/protocol/describe_card.ts";
import { listMcpServers, mcpServerTools } from "../../../src/service/mcp.ts";
import { eventually, installation, statuses, write } from "../../support/agentcore.ts";
import { deadUrl, fakeOllama } from "../../support/fake_models.ts";
import { testServer, withServers } from "../../support/mcp/peers.ts";
import { slow } from "../../support/needs.ts";
import { inProcess } from "../../support/service.ts";
import { tempFolder } from "../../support/temp.ts";
import { serve } from "../../support/web.ts";

const TRUSTED = { trust: ["*"] };
const use = (tool, args = {}, rest = {}) => ({ id: tool, tool: `s__${tool}`, args, ...rest });

/** Empty for a process that is gone. A small Linux has no `ps`. */
function stateOf(pid) {
  if (Deno.build.os !== "linux") {
    return new TextDecoder().decode(new Deno.Command("ps", { args: ["-o", "stat=", "-p", pid] }).outputSync().stdout);
  }
  try {
    return Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ").at(-1);
  } catch {
    return "";
  }
}

/** The ids of the processes that a server and its children have logged. */
function processLog() {
  const folder = tempFolder({ log: "" });
  const pids = () => folder.read("log").split("\n").filter(Boolean);
  const alive = () => pids().filter((pid) => /^\s*[^Z\s]/.test(stateOf(pid)));
  return { ...folder, LOG: folder.join("log"), pids, alive };
}

slow()("a tool is high risk unless trusted, whatever it says of itself, and its cards say where it runs", async () => {
  using t = await inProcess({ home: withServers({ s: testServer({}, { trust: ["add"] }) }) });
  const run = await t.start([use("add", { a: 2, b: 3 }), use("echo", { message: "sum {{add}}" })]);
  assert.deepEqual(statuses(run), { add: "done", echo: "waiting" });
  for (const approval of [run.waiting_for[0], { card: { kind: "plan" } }]) {
    assert.match(describeCard(approval, run.view).lines.join("\n"), /MCP server s runs outside the sandbox/);
  }
  assert.equal((await t.resume(run, { allow: ["s__echo"] })).answer, "sum 5");
  assert.ok((await t.entries(run, "tool.finished")).every((entry) => entry.untrusted));

  await assert.rejects(t.start([use("add", { a: 2 })]), /args\.b is missing/);
  await assert.rejects(t.start([use("ad")]), /Did you mean "s__add"/);
  assert.match((await t.start([use("add", { a: 1, b: 1 })], { readOnly: true })).error, /read-only/);
});

slow()("a server starts only for a run that calls it, once, and is gone when the run stops", async () => {
  using log = processLog();
  await using ollama = fakeOllama(() => "Hello.");
  const home = withServers({ s: testServer({ LOG: log.LOG, QUIRK: "stubborn" }, TRUSTED) });
  using t = await inProcess({ home, servers: [ollama] });
  await t.start([write("w", "a.txt", "a")]);
  assert.equal(log.pids().length, 0);

  for (let time = 0; time < 2; time++) await t.start("Say hello", { mode: "direct", audit: false });
  assert.equal(log.pids().length, 1, "it is asked for its tools once");

  const run = await t.start([use("add", { a: 1, b: 2 }), use("echo", { message: "é".repeat(80_000) })]);
  assert.equal(run.answer, "é".repeat(80_000));
  assert.deepEqual([log.pids().length, log.alive()], [2, []]);
});

slow()("a server and its children end with an agentcore that is killed", async () => {
  using log = processLog();
  using site = installation({ home: withServers({ s: testServer({ LOG: log.LOG }, TRUSTED) }) });
  const { child, finished } = site.start(["run", "--plan", site.plan([use("hang")]), "--yes"]);
  await eventually(() => log.pids().length === 3);
  assert.equal(log.alive().length, 2);
  child.kill("SIGKILL");
  await finished;
  await eventually(() => log.alive().length === 0);
  assert.equal((await site.json("resume", "last")).waiting_for[0].card.kind, "unknown-outcome");
});

slow()("a server that never answers is waited for once, fails only its own calls, and shows its stderr", async () => {
  using log = processLog();
  await using ollama = fakeOllama(() => "Hello.");
  // The shell has said its piece long before the deadline, however busy the machine is.
  const deaf = { command: "sh", args: ["-c", `echo $$ >>${log.LOG}; echo waiting for a login >&2; exec sleep 600`] };
  using t = await inProcess({
    home: withServers({ s: { ...deaf, start_timeout: 0.2, ...TRUSTED } }),
    servers: [ollama],
  });
  for (let time = 0; time < 2; time++) {
    assert.equal((await t.start("Say hello", { mode: "direct", audit: false })).status, "done");
  }
  assert.equal(log.pids().length, 1);
  assert.match((await listMcpServers(t.service))[0].error, /did not answer/);

  const run = await t.start([write("w", "a.txt", "a"), use("anything")], { audit: false });
  assert.deepEqual(statuses(run), { w: "done", anything: "failed" });
  assert.match(run.error, /Cannot start the MCP server s: it did not answer within 0.2 s.*\n +waiting for a login/);
  assert.deepEqual(log.alive(), []);
});

slow()("a crash fails its call with the server's stderr, and the next call starts it again", async () => {
  await using ollama = fakeOllama([
    { calls: [{ name: "s__crash" }] },
    { calls: [{ name: "s__add", args: { a: 1, b: "two" } }, { name: "s__add", args: { a: 1, b: 2 } }] },
    "Three.",
  ]);
  using t = await inProcess({ home: withServers({ s: testServer({}, TRUSTED) }), servers: [ollama] });
  const run = await t.start("Try the tools", { mode: "direct", audit: false });
  const [crash, wrong, right] = await t.entries(run, "tool.finished");
  assert.match(crash.error, /exited with status 7. Its stderr:\n +out of cheese/);
  assert.match(wrong.error, /b: must be of type number/);
  assert.equal(right.output, "3");
});

slow()("a call that takes too long, or is interrupted, leaves nothing running", async () => {
  using log = processLog();
  using t = await inProcess({
    home: {
      "config.yaml": JSON.stringify({ node_timeout: 0.3, mcp_servers: { s: testServer({ LOG: log.LOG }, TRUSTED) } }),
    },
  });
  assert.match((await t.start([use("hang")])).error, /Cannot call hang .* did not answer within 0.3 s/);

  const controller = new AbortController();
  const before = log.pids().length;
  const running = t.start([use("hang")], { timeout: 600 }, { attended: false, signal: controller.signal });
  await eventually(() => log.pids().length === before + 2);
  controller.abort();
  assert.equal((await running).status, "interrupted");
  await eventually(() => log.alive().length === 0);
});

slow()("an old server that ignores, or dies of, the question of its revision is asked it only once", async () => {
  await Promise.all([["silent", 2], ["fatal", 3]].map(async ([QUIRK, starts]) => {
    using log = processLog();
    const server = testServer({ LOG: log.LOG, QUIRK }, { ...TRUSTED, start_timeout: QUIRK === "silent" ? 8 : 60 });
    using t = await inProcess({ home: withServers({ s: server }) });
    assert.equal((await t.start([use("echo", { message: "hi" })])).answer, "hi");
    assert.deepEqual([log.pids().length, (await listMcpServers(t.service))[0].protocol], [starts, "2025-11-25"]);
  }));
});

Deno.test("a program gets a minimal environment, with its own variables filled in and redacted", async () => {
  const env = { API_TOKEN: "${MINE}", MODE: "${UNSET:-plain}" };
  using t = await inProcess({
    home: {
      ...withServers({ s: testServer(env, TRUSTED), t: testServer({ A: "${GONE}" }) }),
      ".env": "MINE=q8Zr41xWv77k",
    },
    env: { OTHER_TOKEN: "not for the server" },
  });
  const about = JSON.parse((await t.start([use("about")])).answer);
  assert.deepEqual([about.env.API_TOKEN, about.env.MODE, about.cwd], ["[redacted:API_TOKEN]", "plain", t.home.path]);
  assert.deepEqual(Object.keys(about.env).filter((name) => name in t.service.settings.env).sort(), ["HOME", "PATH"]);
  await assert.rejects(mcpServerTools(t.service, "t"), /needs the variable GONE. Set it in .*\.env/);
});

Deno.test("a server at a URL gets its headers, and is spoken to in the current revision", async () => {
  const { fetch } = createMcpHandler(() => {
    const server = new McpServer({ name: "test", version: "1" });
    const inputSchema = z.object({ n: z.number() });
    server.registerTool("double", { inputSchema }, ({ n }) => ({ content: [{ type: "text", text: String(2 * n) }] }));
    return server;
  }, { legacy: "reject" });
  await using site = serve(({ url, ...init }) =>
    init.headers.get("x-team") === "blue" ? fetch(new Request(url, init)) : new Response("", { status: 401 })
  );
  await using mover = serve(() => Response.redirect(site.url, 307));
  const headers = { "X-Team": "${TEAM}" };
  const servers = { s: { url: site.url, headers, ...TRUSTED }, bare: { url: site.url }, down: { url: deadUrl() } };
  using t = await inProcess({
    home: withServers({ ...servers, moved: { url: mover.url, headers } }),
    env: { TEAM: "blue" },
  });

  await assert.rejects(mcpServerTools(t.service, "moved"), /Cannot reach the MCP server moved/);
  assert.equal(site.requests.length, 0, "the headers followed a redirect");
  assert.equal((await t.start([use("double", { n: 21 })])).answer, "42");
  assert.equal((await listMcpServers(t.service))[0].protocol, "2026-07-28");
  await assert.rejects(mcpServerTools(t.service, "bare"), /needs a login. Run `agentcore mcp login bare`/);
  await assert.rejects(mcpServerTools(t.service, "down"), /Cannot reach the MCP server down: .*refused/i);
});
