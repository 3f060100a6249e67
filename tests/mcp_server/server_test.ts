import assert from "node:assert/strict";
import { call, eventually, installation, LAUNCHER, testWithShell } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { httpClient, stdioClient } from "../support/mcp/peers.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";
import { serve } from "../support/web.ts";

const runOf = (reply) => reply._meta["agentcore/run"];
const never = () => new Promise(() => {});

slow()("a tool call is a run of its own, and one of high risk or for a host waits for a person", async () => {
  await using web = serve();
  using site = installation({ files: { ".env": "API_TOKEN=q8Zr41xWv77k" }, env: { API_TOKEN: "q8Zr41xWv77k" } });
  await using mcp = await stdioClient(site);
  const content = "{{write_file}} {{now}}";
  const progress = [];
  const written = await mcp.call("write_file", { path: "a.txt", content }, {
    onprogress: (at) => progress.push(at.message),
  });
  assert.deepEqual([written.isError, site.workspace.read("a.txt")], [false, content]);
  assert.ok(progress.includes("approved (the MCP client)"), progress.join("\n"));
  assert.equal((await mcp.call("read_file", { path: ".env" })).text, "API_TOKEN=[redacted:API_TOKEN]");
  assert.match((await mcp.call("read_file", { path: "../x" })).text, /outside the workspace/);

  for (const [tool, args] of [["http_fetch", { url: web.url }], ["delete_file", { path: "a.txt" }]]) {
    const parked = await mcp.call(tool, args);
    assert.ok(parked.isError);
    assert.deepEqual([site.workspace.has("a.txt"), web.requests.length], [true, tool === "http_fetch" ? 0 : 1]);
    const command = /agentcore (approve .*)/.exec(parked.text)[1].replace(" [--skip]", "");
    assert.equal((await site.run(...command.split(" "))).code, 0);
    assert.equal((await mcp.call("get_result", { run: runOf(parked) })).run.status, "done");
  }
  assert.ok(!site.workspace.has("a.txt"));
  assert.deepEqual(mcp.errors, []);
});

slow()("a task approves its own plan only while that stays in the workspace", async () => {
  const nodes = [{ id: "w", tool: "write_file", args: { path: "b.txt", content: "b" } }];
  const wider = [{ network: ["example.com"] }, { web: "read" }, { git: "write" }];
  await using ollama = fakeOllama(byPurpose({
    plan: [...wider, {}].map((more) => JSON.stringify({ goal: "Write", nodes, ...more })),
    work: [call("write_file", { path: "a.txt", content: "a" }), "Written."],
  }));
  using site = installation({ servers: [ollama] });
  await using mcp = await stdioClient(site, ["--no-audit"], "auto");

  const { run } = await mcp.call("run_task", { task: "Write a note", mode: "direct" });
  assert.deepEqual([run.answer, run.files], ["Written.", [{ path: "a.txt", change: "added" }]]);
  for (const _ of wider) {
    const { run } = await mcp.call("run_task", { task: "Write more", mode: "deep" });
    assert.deepEqual([run.status, site.workspace.has("b.txt")], ["waiting", false]);
    assert.match(run.next, new RegExp(`Run this plan\\?[^]*agentcore approve ${run.id}`));
  }
  assert.equal((await mcp.call("run_task", { task: "Write more", mode: "deep" })).run.status, "done");
});

Deno.test("no argument widens a run, and the flags of `mcp serve` bind it", async () => {
  using site = installation();
  await using mcp = await stdioClient(site, ["--read-only"]);
  for (
    const more of [{ yes: true }, { allow: ["delete_file"] }, { allowHost: ["a.com"] }, { workspace: "/" }, {
      budget: 9,
    }]
  ) {
    assert.match((await mcp.call("run_task", { task: "Go", ...more })).text, /Unrecognized key/);
  }
  assert.match((await mcp.call("write_file", { path: "a", content: "" })).text, /read-only/);
});

Deno.test("a long task is followed and cancelled, and one that the client leaves behind is interrupted", async () => {
  await using ollama = fakeOllama(never);
  using site = installation({ servers: [ollama] });
  await using mcp = await stdioClient(site);
  const start = async () => (await mcp.call("run_task", { task: "Think long", mode: "direct", wait: 0 })).run;
  const { id, status, next } = await start();
  assert.deepEqual([status, next], ["running", "It is still running. Call follow_run."]);
  await eventually(() => ollama.requests.length === 1);
  const first = (await mcp.call("follow_run", { run: id, wait: 0 })).run;
  assert.ok(first.events.some((line) => line.startsWith("asking ")));
  assert.equal((await mcp.call("cancel_run", { run: id })).run.status, "cancelled");
  assert.equal((await mcp.call("follow_run", { run: id, after: first.cursor })).run.events[0], "Cancelled by owner");

  const left = await start();
  await mcp.client.close();
  assert.equal((await site.json("show", left.id)).status, "interrupted");
});

slow(testWithShell)("a command runs in the sandbox, and ends when its call is cancelled", async () => {
  using site = installation();
  await using mcp = await stdioClient(site);
  const failed = await mcp.call("shell", { command: `echo out; cat ${site.home.join("agentcore.db")}` });
  assert.ok(failed.isError);
  assert.match(failed.text, /^out\n\nstderr: .*No such file/);

  const controller = new AbortController();
  const cancelled = mcp.call("shell", { command: "touch began; sleep 600" }, { signal: controller.signal }).catch(
    () => {},
  );
  await eventually(() => site.workspace.has("began"));
  controller.abort();
  await cancelled;
  await eventually(async () => (await mcp.call("get_result", { run: "last" })).run.status === "cancelled");
});

slow()("/mcp works through the queue, under the role of the token", async () => {
  const token = "owner-9f2c41d07be6a3581c4e90d7";
  const home = { "config.yaml": "users: [{ id: guest, role: user }]" };
  using site = installation({ home, env: { AGENTCORE_API_TOKEN: token } });
  const [{ token: guestToken }, daemon] = await Promise.all([site.json("users", "token", "guest"), startDaemon(site)]);
  await using _ = daemon;
  const inWorkspace = `${daemon.url}/mcp?workspace=${site.workspace.path}`;
  await using owner = await httpClient(inWorkspace, token);
  await using guest = await httpClient(`${daemon.url}/mcp`, guestToken, "legacy");
  const namesFor = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);
  assert.deepEqual(
    new Set(await namesFor(owner)).difference(new Set(await namesFor(guest))),
    new Set(["shell", "run_code", "http_fetch"]),
  );

  const own = await owner.call("write_file", { path: "a.txt", content: "owner" });
  await guest.call("write_file", { path: "a.txt", content: "guest" });
  assert.deepEqual([site.workspace.read("a.txt"), site.home.read("workspaces/guest/mcp/a.txt")], ["owner", "guest"]);
  assert.ok(daemon.log().some(({ run }) => run === runOf(own)));
  assert.match((await owner.call("delete_file", { path: "a.txt" })).text, /waits for a person/);
  assert.match((await guest.call("get_result", { run: runOf(own) })).text, /no run/);
  await assert.rejects(guest.call("shell", { command: "true" }), /not found/);
  await assert.rejects(httpClient(inWorkspace, guestToken), /403/);
  await assert.rejects(httpClient(inWorkspace, "wrong"), /401/);
});

Deno.test("stdout carries only the protocol, and a line that is not the protocol does no harm", async () => {
  using site = installation();
  const child = new Deno.Command(LAUNCHER, {
    args: ["mcp", "serve"],
    cwd: site.workspace.path,
    clearEnv: true,
    env: site.environment,
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const params = { name: "calculate", arguments: { expression: "6 * 7" } };
  const lines = ["not json", "[1]", JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })];
  const writer = child.stdin.getWriter();
  await writer.write(new TextEncoder().encode(`${lines.join("\n")}\n`));
  let printed = "";
  for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
    if (printed === "") await writer.close();
    printed += text;
  }
  assert.deepEqual([JSON.parse(printed).result.content[0].text, (await child.status).code], ["42", 0]);
});
