import assert from "node:assert/strict";
import { call, PASS } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";
import { assertRefused, remove, serveApi, sum } from "./api.ts";

slow()("what the home page asks of the API", async (t) => {
  let work;
  await using model = fakeAnthropic(byPurpose({ work: (request) => work(request), audit: PASS }));
  await using api = await serveApi({ servers: [model], files: { "a.txt": "a" } });
  const { owner, site } = api;
  const ids = async (query, client = owner) => (await client.get(`/api/plans?${query}`)).map(({ id }) => id);

  await t.step("runs are filtered, and the next page keeps the filter", async () => {
    const waiting = await site.start([remove("tidy", "a.txt")]);
    const read = (path) => [{ id: "read", tool: "read_file", args: { path } }];
    const [first, second] = [await site.start(read("absent")), await site.start(read("gone"))];
    const accented = await owner.post("/api/goals", { plan: { goal: "Ärger [100%] *", nodes: [sum("one")] } });
    await site.start([sum("one")]);

    assert.partialDeepStrictEqual(await owner.get("/api/plans?status=waiting"), [
      { id: waiting.id, job: null, asks: ["Allow this high-risk call?"] },
    ]);
    const { body, headers } = await owner.send("GET", "/api/plans?status=failed,budget&limit=1");
    const next = await owner.get(/<(.*)>/.exec(headers.get("link"))[1]);
    assert.deepEqual([...body, ...next].map(({ id }) => id), [second.id, first.id]);
    assert.deepEqual(await ids(new URLSearchParams({ search: "äRGER [100%] *" })), [accented.id]);
    assert.deepEqual(await ids("since=2999-01-01"), []);
    assert.deepEqual(await ids("user=owner", await api.newUser("ann")), []);
    assertRefused(await owner.send("GET", "/api/plans?status=lost"), 400, "status", /waiting/);
    assertRefused(await owner.send("GET", "/api/plans?job=none"), 404, "job");
  });

  await t.step("a question is answered in words, and a follow-up knows it and works in the same folder", async () => {
    const turns = [call("ask_user", { question: "Which colour?" }), "Noted."];
    work = ({ messages }) => turns.shift() ?? (JSON.stringify(messages).includes("teal") ? "Teal." : "No idea.");
    const { id, workspace } = await site.start("Ask me", { mode: "direct" });
    const path = `/api/plans/${id}/nodes/task/approve?wait=30`;
    assertRefused(await owner.send("POST", path), 400, "text");
    assert.equal((await owner.post(path, { text: "teal" })).answer, "Noted.");

    const next = await owner.post("/api/goals", { goal: "Which was it?", after: id, mode: "direct" });
    const ended = await owner.post(`/api/plans/${next.id}/approve?wait=30`);
    assert.partialDeepStrictEqual(ended, { answer: "Teal.", after: id, workspace });
    const other = await api.newUser("bob");
    assertRefused(await other.send("POST", "/api/goals", { goal: "And?", after: id }), 404, "after");
  });

  await t.step("a reminder waits as a draft, and can be declined", async () => {
    const reminder = { when: "0 9 1 1 *", name: "rent", reminder: "Pay the rent" };
    assertRefused(await owner.send("POST", "/api/schedules", { ...reminder, goal: "Pay" }), 400, "reminder", /goal/);
    assert.ok((await owner.post("/api/schedules", reminder)).lines.includes("Reminder: Pay the rent"));
    assert.partialDeepStrictEqual(await owner.get("/api/schedules?proposed=1"), [{ name: "rent", status: "draft" }]);
    await owner.post("/api/schedules/rent/decline");
    assert.deepEqual(await owner.get("/api/schedules?proposed=1"), []);
  });

  await t.step("a job's run names its job, and its cost goes to it", async () => {
    work = () => "Said.";
    const plan = { goal: "Say it", nodes: [{ id: "say", prompt: "Say it", tools: [] }] };
    const { proposal } = await owner.post("/api/schedules", { when: "0 9 1 1 *", name: "sayer", plan });
    await owner.post("/api/schedules/sayer/approve", { proposal });
    const { id, job, cost_usd } = await owner.post("/api/schedules/sayer/run?wait=30");
    assert.partialDeepStrictEqual(job, { name: "sayer", is_plan: false });
    assert.deepEqual(await ids("job=sayer"), [id]);
    const { rows } = await owner.get("/api/cost?by=job");
    assert.ok(cost_usd > 0);
    assert.equal(rows.find(({ key }) => key === "sayer").usd, cost_usd);
  });
});
