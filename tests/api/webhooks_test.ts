import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { serveReplies } from "../../src/api/replies.ts";
import { sleep } from "../../src/base/wait.ts";
import { loadSettings } from "../../src/config/load.ts";
import { cancelRun } from "../../src/lifecycle/control.ts";
import { allSources, deliveriesOf, receiveDelivery } from "../../src/webhooks/receive.ts";
import { call, eventually, PASS } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText, requestsFor } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";
import { serve } from "../support/web.ts";
import { assertRefused, OWNER_TOKEN, serveApi, statusWith, together } from "./api.ts";

const INBOUND = "/api/v1/webhooks/inbound";
const env = { AGENTCORE_WEBHOOK_SECRET: "shared-4b8d2f6a0c", GITHUB_SECRET: "github-9e1c7a3b5d" };
const signature = (secret, body) => `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
const configured = (webhooks, home) => ({ env, home: { "config.yaml": JSON.stringify({ webhooks }), ...home } });

/** A model that makes the calls that a payload lists, whatever its task is, and then reports how they went. */
function gullibleModel(request) {
  if (request.messages.length > 1) return request.messages.slice(2).map(({ text }) => text).join("\n");
  const listed = lastText(request).match(/"calls":(\[.*\])/)?.[1];
  return listed ? { calls: JSON.parse(listed).flatMap(([name, args]) => call(name, args).calls) } : "Noted.";
}

slow()("inbound webhooks", async (t) => {
  await using ollama = fakeOllama(byPurpose({ audit: PASS, work: gullibleModel }));
  await using granted = serve(() => new Response("granted page"));
  await using other = serve();
  let receiverStatus = 503;
  await using receiver = serve(() => new Response(null, { status: receiverStatus, headers: { location: other.url } }));
  using inbox = tempFolder({ old: "" });
  await using listener = serve();
  using attic = tempFolder({ old: "" });
  using shop = tempFolder({ old: "" });
  await using api = await serveApi({
    servers: [ollama],
    ...configured({
      allowed_sources: ["n8n", "zapier"],
      hosts: ["hooks.example"],
      sources: {
        orders: { task: "Summarise the order" },
        github: { task: "1 + 1", secret: "GITHUB_SECRET", require_signature: true },
        filer: {
          task: "Keep the order",
          workspace: inbox.path,
          tools: ["write_file", "delete_file", "http_fetch"],
          network: [granted.host],
          budget: 0.07,
        },
        later: { task: "2 + 3", reply_url: `${receiver.url}hook/private-path` },
        asks: { task: "Tidy up", workspace: attic.path, tools: ["delete_file"], reply_url: listener.url },
        typo: { task: "1 + 1", tools: ["write_fiel"] },
        tidy: { task: "Tidy up", user: "sid", project: "shop", tools: ["delete_file"], allow: ["delete_file"] },
      },
    }, { "projects.yaml": `projects: [{ name: shop, path: ${shop.path} }]` }),
  });
  const { owner, stranger } = api;
  const sender = api.client({ "x-webhook-secret": env.AGENTCORE_WEBHOOK_SECRET });
  const deliver = (source, body, headers) => sender.send("POST", `${INBOUND}?source=${source}`, body, headers);

  await together(t, {
    async "an allowed source sends its task as JSON or a form, and gets the result"() {
      const result = await sender.post(INBOUND, { source: "n8n", task: "6 * 7" });
      assert.deepEqual([result.status, result.answer, result.workspace], ["done", "42", undefined]);
      const form = await stranger.send("POST", INBOUND, "source=zapier&message=2+%2B+2", {
        "content-type": "application/x-www-form-urlencoded",
        authorization: `Bearer ${env.AGENTCORE_WEBHOOK_SECRET}`,
      });
      assert.deepEqual([form.status, form.body.answer], [200, "4"]);
      const parts = new FormData();
      for (const field of Object.entries({ source: "n8n", task: "5 + 5" })) parts.set(...field);
      const multipart = await fetch(api.daemon.url + INBOUND, { method: "POST", headers: sender.headers, body: parts });
      assert.equal((await multipart.json()).answer, "10");
    },

    async "a wrong secret, an unknown source and a bad body start nothing"() {
      const body = { source: "n8n", task: "9 + 9" };
      for (const secret of ["", "wrong", OWNER_TOKEN, env.GITHUB_SECRET]) {
        assertRefused(await stranger.send("POST", INBOUND, body, { "x-webhook-secret": secret }), 401);
      }
      assertRefused(await sender.send("GET", "/api/plans"), 401);
      assertRefused(await stranger.send("POST", `${INBOUND}?source=other`, body), 401);
      for (const source of ["other", "constructor"]) assertRefused(await deliver(source, body), 403, "source");
      assertRefused(await sender.send("POST", INBOUND, { task: "9 + 9" }), 400, "source");
      assertRefused(await deliver("n8n", { order: 1 }), 400, "task");
      assertRefused(await deliver("n8n", { ...body, delivery_id: [1] }), 400, "delivery_id");
      assertRefused(await deliver("orders", "{", { "content-type": "application/json" }), 400);
      assertRefused(await deliver("typo", body), 400, undefined, /sources.typo.tools.*write_file/);
      assert.ok((await owner.get("/api/plans")).every(({ task }) => task !== "9 + 9"));
    },

    async "a signature covers the exact body, under the source's own secret"() {
      const body = '{ "delivery_id": 7, "title": "é" }';
      const send = (text, headers) => stranger.send("POST", `${INBOUND}?source=github`, text, headers);
      const signed = { "x-hub-signature-256": signature(env.GITHUB_SECRET, body) };
      assertRefused(await send(`${body} `, signed), 401);
      assertRefused(await send(body, { "x-webhook-secret": env.GITHUB_SECRET }), 401);
      assertRefused(await send(body, { "x-webhook-signature": signature(env.AGENTCORE_WEBHOOK_SECRET, body) }), 401);
      const first = (await send(body, signed)).body;
      const again = (await send(body, { ...signed, "x-delivery-id": "another" })).body;
      assert.deepEqual([first.answer, first.duplicate, again.id, again.duplicate], ["2", false, first.id, true]);
    },

    async "a redelivery gives the same run, even at the same moment"() {
      const send = async (source, id) => (await deliver(source, { task: "3 + 3" }, id && { "x-delivery-id": id })).body;
      const results = await Promise.all([
        ...[send("n8n", "a"), send("n8n", "a"), send("n8n"), send("n8n")],
        ...[send("n8n", "b"), send("zapier", "a")],
      ]);
      const ids = results.map(({ id }) => id);
      assert.deepEqual(ids.map((id) => ids.indexOf(id)), [0, 0, 2, 3, 4, 5]);
      assert.ok(results.every(({ answer }) => answer === "6"));
    },

    async "the payload is marked as untrusted, and changes neither the task nor the grant"() {
      const calls = [["write_file", { path: "x", content: "" }], ["http_fetch", { url: other.url }]];
      const { body } = await deliver("orders", { task: "Write x", yes: true, tools: ["write_file"], calls });
      assert.match(body.answer, /write_file is not granted[^]*http_fetch is not granted/);
      const run = await owner.get(`/api/plans/${body.id}`);
      assert.deepEqual([run.task, run.files, run.grant.write, run.grant.hosts], ["Summarise the order", [], false, []]);
      const prompt = requestsFor(ollama, "work").map(lastText).find((text) => text.includes("Write x"));
      assert.match(prompt, /<untrusted[^]*"Write x"[^]*<\/untrusted[^]*Task: Summarise the order$/);
    },

    async "a source has its own tools, hosts, folder and budget, and a high-risk call still waits for a person"() {
      const fetches = [granted, other].map(({ url }) => ["http_fetch", { url }]);
      const { body } = await deliver("filer", { calls: [["write_file", { path: "order", content: "1" }], ...fetches] });
      assert.deepEqual([body.status, inbox.read("order"), granted.requests.length], ["done", "1", 1]);
      const logs = await owner.get(`/api/plans/${body.id}/logs`);
      assert.equal(logs.find(({ type }) => type === "plan.made").budget, 0.07);

      const risky = await deliver("filer", { calls: [["delete_file", { path: "old" }]] });
      assert.deepEqual([risky.body.status, inbox.has("old")], ["waiting", true]);
    },

    async "a source can act as a user, in a project, with a high-risk tool allowed"() {
      const user = await api.newUser("sid", "sudo");
      const { body } = await deliver("tidy", { calls: [["delete_file", { path: "old" }]] });
      assert.deepEqual([body.status, shop.has("old")], ["done", false]);
      assert.partialDeepStrictEqual(await user.get(`/api/plans/${body.id}`), { user: "sid", project: "shop" });
    },

    async "a run that waits for a person posts that once, and later its result"() {
      const { id } = (await deliver("asks", { calls: [["delete_file", { path: "old" }]] })).body;
      await eventually(() => listener.requests.length > 0);
      await owner.post(`/api/plans/${id}/nodes/task/approve`);
      const state = async () => (await owner.get("/api/v1/webhooks/deliveries")).find(({ run }) => run === id);
      await eventually(async () => (await state()).reply === "sent");
      assert.deepEqual(
        listener.requests.map(({ body, headers }) => [JSON.parse(body).status, headers.get("idempotency-key")]),
        [["waiting", `${id}-waiting`], ["done", id]],
      );
    },

    async "a tunnel's name opens the webhook's route and no other"() {
      const headers = { host: "hooks.example", ...sender.headers, ...owner.headers };
      assert.equal(await statusWith(api.daemon, "POST", `${INBOUND}?source=n8n`, headers), 400);
      assert.equal(
        await statusWith(api.daemon, "POST", `${INBOUND}?source=n8n`, { ...headers, host: "a.example" }),
        403,
      );
      assert.equal(await statusWith(api.daemon, "GET", "/api/plans", headers), 403);
    },
  });

  await t.step("a result is posted to the configured address alone, and survives a crash", async () => {
    receiverStatus = 307;
    const delivery = { delivery_id: "d1", reply_url: other.url, callback_url: other.url };
    const { status, body: { id } } = await deliver("later", delivery);
    assert.equal(status, 202);
    const state = async () => (await owner.get("/api/v1/webhooks/deliveries")).find(({ run }) => run === id);
    await eventually(async () => (await state()).tries > 0);
    assert.deepEqual([(await state()).reply, (await state()).error], [
      "pending",
      "The address answered with status 307.",
    ]);

    await api.daemon.kill();
    receiverStatus = 200;
    await api.restart();
    await eventually(async () => (await state()).reply === "sent");
    const { body, headers } = receiver.requests.at(-1);
    assert.partialDeepStrictEqual(JSON.parse(body), { id, status: "done", answer: "5", delivery_id: "d1" });
    assert.equal(headers.get("x-webhook-signature"), signature(`reply:${env.AGENTCORE_WEBHOOK_SECRET}`, body));
    assert.partialDeepStrictEqual((await deliver("later", delivery)).body, { id, answer: "5", duplicate: true });
    assert.equal(other.requests.length, 0);
  });
});

Deno.test("the same signature with no id is a retry for five minutes, and a new delivery after that", async () => {
  let nowMs = Date.now();
  using site = await inProcess({ ...configured({ allowed_sources: ["n8n"] }), clock: { now: () => nowMs, sleep } });
  const duplicates = [];
  for (const minutes of [0, 4, 2]) {
    nowMs += minutes * 60_000;
    const [source] = allSources(site.service);
    duplicates.push(
      (await receiveDelivery(site.service, source, { signed: true, task: "1 + 1", payload: "{}" })).duplicate,
    );
  }
  assert.deepEqual(duplicates, [false, true, false]);
});

Deno.test("a result that is never taken is given up after about a day", async () => {
  await using receiver = serve(() => new Response(null, { status: 500 }));
  const startMs = Date.now();
  let nowMs = startMs;
  const sources = { later: { task: "1 + 1", reply_url: receiver.url } };
  using site = await inProcess({ ...configured({ sources }), clock: { now: () => nowMs, sleep } });
  const { service } = site;
  await cancelRun(service, (await receiveDelivery(service, allSources(service)[0], { task: "1", payload: "" })).run);

  const stop = new AbortController();
  async function nextChange() {
    await sleep(1);
    const [{ reply, nextTryAt }] = deliveriesOf(service).list(1);
    if (reply === "failed") stop.abort();
    else nowMs = Math.max(nowMs, nextTryAt);
  }
  await serveReplies({ service: () => service, signal: stop.signal, log() {}, nextChange });
  assert.deepEqual([receiver.requests.length, Math.round((nowMs - startMs) / 3_600_000)], [36, 24]);
});

Deno.test("wrong webhook settings name their place and never show a secret", async () => {
  const faults = [
    [{ sources: { a: {} } }, /webhooks.sources.a must have a task, or accept_task: true/],
    [{ sources: { a: { task: "x", secret: "hunter2hunter2" } } }, /secret must be the name of a variable(?!.*hunter)/],
    [{ sources: { a: { task: "x", reply_url: "ftp://a" } } }, /reply_url must be a URL/],
    [{ hosts: ["https://hooks.example"] }, /hosts\[0\] must be a host's name/],
  ];
  for (const [webhooks, message] of faults) {
    using home = tempFolder(configured(webhooks).home);
    await assert.rejects(loadSettings({ AGENTCORE_HOME: home.path }), message);
  }
});
