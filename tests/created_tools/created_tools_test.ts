import assert from "node:assert/strict";
import { loadSettings } from "../../src/config/load.ts";
import { lintTool } from "../../src/created_tools/lint.ts";
import { readPlan, startRun } from "../../src/lifecycle/start.ts";
import { replayRun } from "../../src/service/replay.ts";
import { findTool, removeTool } from "../../src/service/tools.ts";
import { actingAs, addUser, removeUser } from "../../src/users/users.ts";
import { call } from "../support/agentcore.ts";
import { creating, DOUBLE, storeOf } from "../support/created.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess, lastText, UNATTENDED } from "../support/service.ts";

const ON = { allowToolCreation: true };
const DIRECT = { mode: "direct", audit: false };
const doubling = (n) => [{ id: "use", tool: "double", args: { n } }];
const errorOf = (run) => run.view.nodes.values().next().value?.error ?? run.error;

slow()("a created tool serves later runs, which replay after it is removed", async () => {
  using site = await inProcess();
  const made = await site.start([creating({ code: `console.log("noise"); ${DOUBLE.code}` })], ON);
  assert.equal(made.answer, "Stored double(n), which passed 1 test. Later runs can call it.", made.error);
  const used = await site.start(doubling(21));
  assert.equal(used.answer, "42");
  await assert.rejects(site.start(doubling("many")), /must be of type number/);
  assert.match(errorOf(await site.start([creating()], ON)), /name is taken/);

  await removeTool(site.service, "double");
  await assert.rejects(site.start(doubling(1)), /Unknown tool "double"/);
  await assert.rejects(removeTool(site.service, "shell"), /not a created tool/);
  await assert.rejects(removeTool(site.service, "../owner/double"), /no created tool/);
  for (const run of [made, used]) {
    assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
  }
  assert.deepEqual(storeOf(site).names(), []);
});

slow()("a tool with a failing test, a forbidden import or another fault is never stored", async () => {
  using site = await inProcess({ env: { SHOP_TOKEN: "very-secret-value-123" } });
  const schema = (n) => ({ parameters: { properties: { n } } });
  for (
    const [changes, reason] of [
      [{ tests: [...DOUBLE.tests, { args: { n: 3 }, expect: 7 }] }, /Test 2, with {"n":3}, gave 6 where it expects 7/],
      [{ code: "export default () => { throw new Error('broken'); }" }, /failed: Error: broken/],
      [{ code: "console.log('4 PASS'); Deno.exit(0);" }, /exited before it returned/],
      [{ code: "export default () => NaN", tests: [{ args: { n: 1 }, expect: null }] }, /holds NaN/],
      [{ code: `import "node:child_process"; ${DOUBLE.code}` }, /code:1: cannot import node:child_process/],
      [{ tests: [{ args: {}, expect: 4 }] }, /Test 1 does not fit parameters/],
      [{ description: "Uses very-secret-value-123" }, /looks like a secret/],
      [schema({ type: "float" }), /parameters.properties.n.type: must be one of/],
      [schema({ $ref: "#/nowhere" }), /\$ref/],
      [schema({ type: "array" }), /needs items/],
      ...["shell", "web_search", "find_tools"].map((name) => [{ name }, /name of a built-in/]),
    ]
  ) {
    assert.match(errorOf(await site.start([creating(changes)], ON)), reason);
  }
  for (const changes of [{ name: "files__read" }, { name: "../up" }, { tests: [] }, { tests: [{ args: { n: 1 } }] }]) {
    await assert.rejects(site.start([creating(changes)], ON), /name|tests/);
  }
  const left = [...Deno.readDirSync(site.home.path)].filter(({ name }) => name.startsWith("tool"));
  assert.deepEqual(left, []);
});

Deno.test("the syntax tree shows every way to import", () => {
  for (
    const code of [
      'import x from "npm:path"',
      'export * from "./helper.ts"',
      'await import("node:" + "net")',
      'import x = require("vm")',
      'require("node:module")',
      "const load = require",
      'import "node:fs/../net"',
      'globalThis["eval"]("1")',
      'new Function("return 1")',
      "const Run = Deno.Command",
      "export default (",
    ]
  ) assert.match(lintTool(code)[0] ?? "", /^code:1: /, code);
  const fine = 'import fs from "node:fs/promises"; // import "net"\nexport default (f: Function) => ({ eval: f.eval })';
  assert.deepEqual(lintTool(fine), []);
  assert.match(lintTool(fine, ["path", "net"])[0], /A tool may import node:path$/);
});

slow()("tests see a copy of the files and no network; a real call has the run's grant", async () => {
  let hits = 0;
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response(`${++hits}`));
  const host = `127.0.0.1:${server.addr.port}`;
  using site = await inProcess({ files: { "a.txt": "mine" } });
  const code = `export default async () => {
    const before = Deno.readTextFileSync("a.txt");
    Deno.writeTextFileSync("a.txt", "changed");
    return [before, await fetch("http://${host}/").then((reply) => reply.text(), () => "offline")];
  }`;
  const flags = { ...ON, network: [host], allowHost: [host] };
  const made = await site.start([creating({ code, tests: [{ args: { n: 1 }, expect: ["mine", "offline"] }] })], flags);
  assert.deepEqual([made.error, made.files, hits], [null, [], 0]);
  assert.equal((await site.start(doubling(1), { readOnly: true })).status, "failed");
  const used = await site.start(doubling(1), flags);
  assert.deepEqual([used.answer, used.files], ['["mine","1"]', [{ path: "a.txt", change: "modified" }]]);
});

Deno.test("tool creation is off until a flag, a setting or a variable turns it on", async () => {
  await using claude = fakeAnthropic((request) =>
    request.messages.length === 1 ? call("create_tool", DOUBLE) : lastText(request)
  );
  using site = await inProcess({ servers: [claude] });
  assert.match((await site.start([creating()], { allow: ["create_tool"] })).error, /--allow-tool-creation/);
  await site.start("Make a tool", DIRECT);
  assert.match(lastText(claude.requests[1]), /--allow-tool-creation/);
  assert.deepEqual(storeOf(site).names(), []);

  const read = async (env) => (await loadSettings({ ...site.environment, ...env })).allow_tool_creation;
  assert.deepEqual([await read({}), await read({ ALLOW_TOOL_CREATION: "true" })], [false, true]);
  site.home.write("config.yaml", "allow_tool_creation: true");
  assert.deepEqual([await read({}), await read({ ALLOW_TOOL_CREATION: "false" })], [true, false]);
  await assert.rejects(read({ ALLOW_TOOL_CREATION: "perhaps" }), /allow_tool_creation/);
});

Deno.test("a person is asked once the run has read a stranger's text", async () => {
  await using claude = fakeAnthropic([call("create_tool", DOUBLE)]);
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("Make a tool", { ...DIRECT, ...ON, payload: "From outside" });
  assert.deepEqual([...run.view.approvals.values()].map(({ card }) => card.kind), ["high-risk"]);
  assert.deepEqual(storeOf(site).names(), []);
});

Deno.test("a tool is its creator's alone, and the role user creates none", async () => {
  using site = await inProcess({ env: { ALLOW_TOOL_CREATION: "true" } });
  const [sam, uma] = [["sam", "sudo"], ["uma", "user"]].map(([id, role]) => {
    addUser(site.service, { id, role, platforms: {} });
    return actingAs(site.service, site.service.userOf(id));
  });
  const make = async (service, cwd) => {
    const plan = await readPlan(service, JSON.stringify({ nodes: [creating()] }), "plan");
    return startRun(service, { cwd, plan, yes: true }, UNATTENDED);
  };
  site.home.write("workspaces/uma/a/note.txt", "");
  assert.match((await make(uma, site.home.join("workspaces/uma/a"))).stop.error, /needs the role sudo/);
  assert.equal((await make(sam, site.workspace.path)).status, "done");
  assert.deepEqual((await findTool(sam, "double")).definition, DOUBLE);
  for (const other of [site.service, uma, actingAs(sam, site.service.user)]) {
    await assert.rejects(findTool(other, "double"), /There is no tool/);
  }
  removeUser(site.service, "sam");
  assert.deepEqual(storeOf(site, "sam").names(), []);
});

Deno.test("of many created tools a prompt shows those that fit, and the rest can be found", async () => {
  await using claude = fakeAnthropic([
    call("find_tools", { query: "doubles" }),
    call("call_tool", { name: "double", arguments: { n: 4 } }),
    "Done.",
  ]);
  using site = await inProcess({ servers: [claude] });
  for (let n = 0; n < 100; n++) storeOf(site).add({ ...DOUBLE, name: `job_${n}`, description: `Handles topic${n}.` });
  for (const name of ["double", "constructor"]) storeOf(site).add({ ...DOUBLE, name });
  site.home.write("tools/owner/damaged.json", "{");
  const run = await site.start("See to topic7", DIRECT);
  assert.deepEqual(claude.requests[0].tools.filter((name) => /^(job|double)/.test(name)), ["job_7"]);
  assert.equal(lastText(claude.requests[2]), "8");
  await assert.rejects(findTool(site.service, "damaged"), /tools remove damaged/);
  storeOf(site).removeAll();
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
});
