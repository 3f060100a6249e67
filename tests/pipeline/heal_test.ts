import assert from "node:assert/strict";
import { categoryOf } from "../../src/pipeline/execute/failure_kind.ts";
import { PASS, statuses } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { byPurpose, inProcess, requestsFor } from "../support/service.ts";
import { serve } from "../support/web.ts";

const read = (id, path) => ({ id, tool: "read_file", args: { path } });
const planOf = (...nodes) => JSON.stringify({ nodes });
const fix = (path) => JSON.stringify({ args: { path } });
const DEEP = { mode: "deep", audit: false };

Deno.test("failures are sorted by what could mend them", () => {
  const cases = {
    "ModuleNotFoundError: No module named 'requests'": "dependency",
    "bash: line 1: jq: command not found": "dependency",
    "curl: (22) The requested URL returned error: 503": "network",
    "ConnectionResetError: [Errno 104] Connection reset by peer": "network",
    "cat: secret: Permission denied": "security",
    "SHOP_TOKEN is not set": "config",
    "HTTP 401 Unauthorized": "config",
    "No space left on device": "resource",
    "KeyError: 'amount'": "data",
    "TypeError: x is not a function": "runtime",
  };
  for (const [stderr, category] of Object.entries(cases)) {
    assert.equal(categoryOf({ outcome: "failed", stderr }), category, stderr);
  }
});

Deno.test("a fix that worked is stored, and used the next time with no model call", async () => {
  await using ollama = fakeOllama(
    byPurpose({ plan: planOf(read("a", "dat.txt")), heal: [fix("wrong.txt"), fix("data.txt")] }),
  );
  using site = await inProcess({ servers: [ollama], files: { "data.txt": "42" } });
  const first = await site.start("read it", DEEP);
  const second = await site.start("read it", DEEP);
  assert.deepEqual([first.answer, first.model_calls, second.answer, second.model_calls], ["42", 3, "42", 1]);
  assert.equal((await site.entries(second, "fix.found"))[0].source, "memory");
});

Deno.test("an error gets three retries, and a run ten", async () => {
  let n = 0;
  const plans = [planOf(read("a", "x")), planOf(...["a", "b", "c", "d", "e"].map((id) => read(id, id)))];
  await using ollama = fakeOllama(byPurpose({ plan: plans, heal: () => fix(`no${++n}`) }));
  using site = await inProcess({ servers: [ollama] });
  assert.equal((await site.entries(await site.start("go", DEEP), "tool.finished")).length, 1 + 3);
  assert.equal((await site.entries(await site.start("go", DEEP), "tool.finished")).length, 5 + 10);
});

Deno.test("a denied call is neither healed nor repaired", async () => {
  await using ollama = fakeOllama(byPurpose({ plan: planOf(read("a", "/etc/hostname")) }));
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("go", { mode: "deep" });
  assert.deepEqual([run.status, run.model_calls], ["failed", 1]);
});

Deno.test("a planned call that cannot be healed goes to a repair", async () => {
  await using ollama = fakeOllama(
    byPurpose({ plan: planOf(read("a", "x")), heal: '{"args": null}', work: "There is no x.", audit: PASS }),
  );
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("go", { mode: "deep" });
  assert.deepEqual([run.status, run.answer, statuses(run)], ["done", "There is no x.", {
    "a": "failed",
    "repair-1": "done",
  }]);
});

Deno.test("a passing fault of the network is retried with back-off, but a POST is not", async () => {
  await using web = serve(() =>
    web.requests.length < 4 || web.requests.at(-1).method === "POST"
      ? new Response("", { status: 503 })
      : new Response("up")
  );
  const waits = [];
  using site = await inProcess({ clock: { now: Date.now, sleep: (ms) => Promise.resolve(waits.push(ms)) } });
  const flags = { allowHost: [web.host], allow: ["http_fetch"] };
  assert.equal((await site.start([{ id: "a", tool: "http_fetch", args: { url: web.url } }], flags)).answer, "up");
  assert.deepEqual(waits, [1000, 5000, 15_000]);
  assert.equal(
    (await site.start([{ id: "a", tool: "http_fetch", args: { url: web.url, method: "POST" } }], flags)).status,
    "failed",
  );
  assert.equal(web.requests.length, 5);
});

Deno.test("the user's own plan is changed only by a person", async () => {
  await using ollama = fakeOllama(byPurpose({ heal: fix("data.txt") }));
  using site = await inProcess({ servers: [ollama], files: { "data.txt": "42" } });
  assert.equal((await site.start([read("a", "dat.txt")])).status, "failed");
  assert.equal(requestsFor(ollama, "heal").length, 0);
  assert.equal(
    (await site.start([read("a", "dat.txt")], {}, site.person(() => ({ decision: "skip" })))).status,
    "failed",
  );
  const person = site.person();
  assert.equal((await site.start([read("a", "dat.txt")], {}, person)).answer, "42");
  assert.deepEqual(person.cards.map(({ kind, args }) => [kind, args]), [["fix", { path: "data.txt" }]]);
});
