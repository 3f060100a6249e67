import assert from "node:assert/strict";
import * as z from "zod";
import { revokeUser } from "../../src/users/users.ts";
import { call, eventually, PASS, statuses, testWithShell, write } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, lastText } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";
import { assertRefused, OWNER_TOKEN, remove, serveApi, sum, together } from "./api.ts";

const MB = 1024 * 1024;

slow(testWithShell)("a goal that fits two projects asks which, and still runs nothing", async () => {
  using folder = tempFolder();
  const twin = (name) => ({ name, path: folder.path, triggers: ["sales report"], commands: { report: "true" } });
  await using api = await serveApi({ home: { "projects.yaml": JSON.stringify({ projects: ["a", "b"].map(twin) }) } });
  const { id, waiting_for } = await api.owner.post("/api/goals", { goal: "sales report" });
  assert.deepEqual(waiting_for[0].card, { kind: "project", choices: ["a", "b"] });
  const path = `/api/plans/${id}/approve?wait=30`;
  assertRefused(await api.owner.send("POST", path), 400, "choice");
  assert.partialDeepStrictEqual(await api.owner.post(path, { choice: "b" }), { status: "planned", project: "b" });
});

Deno.test("runs over HTTP", async (t) => {
  await using ollama = fakeOllama(byPurpose({
    audit: PASS,
    work: (request) =>
      request.messages.length > 1
        ? "Written."
        : lastText(request).includes("Leave a note")
        ? call("write_file", { path: "note", content: "hi" })
        : "Hello from the model.",
  }));
  using project = tempFolder({ "a.txt": "in the project" });
  const home = {
    "projects.yaml": `projects: [{ name: sales, path: ${project.path}, commands: { report: "echo {region}" } }]`,
  };
  await using api = await serveApi({ servers: [ollama], home });
  const { owner, site } = api;
  const { paths } = await owner.get("/api/openapi.json");
  const assertDocumented = (path, value) =>
    z.fromJSONSchema(paths[path].get.responses[200].content["application/json"].schema).parse(value);

  await together(t, {
    async "a goal runs nothing until it is approved, even one that only reads"() {
      const { status, headers, body: run } = await owner.send("POST", "/api/goals", { goal: "6 * 7" });
      assert.deepEqual([status, run.status, run.active, statuses(run)], [201, "planned", false, { answer: "pending" }]);
      assert.deepEqual([run.plan.nodes[0].tool, run.waiting_for[0].card], ["calculate", { kind: "plan" }]);
      assertRefused(await owner.send("POST", `/api/plans/${run.id}/resume`), 409);

      assert.notEqual((await owner.post(`/api/plans/${run.id}/approve`)).status, "planned");
      const done = await owner.get(`${headers.get("location")}?wait=30`);
      assert.deepEqual([done.status, done.answer], ["done", "42"]);
      assertDocumented("/api/plans/{id}", done);
      assertRefused(await owner.send("POST", `/api/plans/${run.id}/approve`), 409, undefined, /is done/);
    },

    async "a declined or cancelled plan does not run"() {
      const [one, two] = await Promise.all([owner.plan([sum("a")]), owner.plan([sum("a")])]);
      const declined = await owner.post(`/api/plans/${one.id}/approve?wait=30`, { decision: "skip" });
      for (const run of [declined, await owner.post(`/api/plans/${two.id}/cancel`)]) {
        assert.deepEqual([run.status, statuses(run)], ["cancelled", { a: "pending" }]);
      }
    },

    async "a card is answered with changed arguments, and only by its own id"() {
      using folder = tempFolder({ keep: "1", old: "2" });
      const run = await owner.run([remove("a", "keep")], { workspace: folder.path });
      const [path, approval] = [`/api/plans/${run.id}/nodes/a/approve?wait=30`, run.waiting_for[0].id];
      assertRefused(await owner.send("POST", `/api/plans/${run.id}/approve`), 409, undefined, /waits at node a/);
      assertRefused(await owner.send("POST", path, { approval: "plan/approval/1" }), 409, "approval");
      assertRefused(await owner.send("POST", path, { args: { path: null } }), 400, "args", /path/);
      assertRefused(await owner.send("POST", `/api/plans/${run.id}/nodes/b/approve`), 404, "nid");

      assert.equal((await owner.post(path, { approval, args: { path: "old" } })).status, "done");
      assert.deepEqual([folder.has("keep"), folder.has("old")], [true, false]);
      assertRefused(await owner.send("POST", path, { approval }), 409, "approval");
    },

    async "a direct task's first write is the run's own card, and its calls are in the cost"() {
      const user = await api.newUser("dora");
      const { id } = await user.post("/api/goals", { goal: "Leave a note" });
      const waiting = await user.post(`/api/plans/${id}/approve?wait=30`);
      assert.equal(waiting.waiting_for[0].card.kind, "write");
      const done = await user.post(`/api/plans/${id}/approve?wait=30`);
      assert.deepEqual([done.status, done.files], ["done", [{ path: "note", change: "added" }]]);

      const cost = await user.get("/api/cost?by=run&since=2020-01-01");
      assert.deepEqual(cost.rows.map(({ key, calls }) => [key, calls]), [[id, done.model_calls]]);
      assert.deepEqual((await user.get("/api/cost?since=2999-01-01T00:00:00Z")).rows, []);
    },

    async "rewind forks, diff shows, and undo refuses to overwrite later work"() {
      using folder = tempFolder();
      const run = await owner.run([write("a", "out", "one\n")], { workspace: folder.path });
      const rewind = `/api/plans/${run.id}/nodes/a/rewind?wait=30`;
      const edits = {
        tool: { tool: "nope", args: {} },
        args: { args: { bogus: 1 } },
        prompt: { prompt: "x", args: {} },
      };
      for (const [field, edit] of Object.entries(edits)) {
        assertRefused(await owner.send("POST", rewind, edit), 400, field);
      }
      const fork = await owner.post(rewind, { args: { content: "two\n" } });
      assert.deepEqual([fork.status, fork.parent, folder.read("out")], ["done", { run: run.id, node: "a" }, "two\n"]);
      assert.deepEqual(fork.family.map(({ id }) => id), [run.id, fork.id]);
      assert.match((await owner.get(`/api/plans/${fork.id}/diff`)).patch, /^\+two$/m);

      folder.write("out", "mine");
      assertRefused(await owner.send("POST", rewind, { args: { content: "3" } }), 409, undefined, /"out"/);
      assertRefused(await owner.send("POST", `/api/plans/${fork.id}/undo`), 409, undefined, /"out"/);
      assert.equal((await owner.post(`/api/plans/${fork.id}/undo`, { force: true })).undone, true);
      assert.equal(folder.read("out"), "one\n");
    },

    async "diff and undo take paths"() {
      using folder = tempFolder();
      const run = await owner.run([write("a", "d/a b", "1"), write("b", "b", "2")], { workspace: folder.path });
      const url = `/api/plans/${run.id}`;
      assert.deepEqual((await owner.get(`${url}/diff?path=d/a%20b`)).files, [{ path: "d/a b", change: "added" }]);
      for (const path of ["../b", "other", ""]) {
        assert.equal((await owner.send("POST", `${url}/undo`, { paths: [path] })).status, 400, path);
      }
      await owner.post(`${url}/undo`, { paths: ["d"] });
      assert.deepEqual([folder.has("d"), folder.read("b")], [false, "2"]);
    },

    async "a project's run works in its folder, and a failed one can be resumed"() {
      const run = await owner.run([{ id: "a", tool: "read_file", args: { path: "late.txt" } }], { project: "Sales" });
      assert.deepEqual([run.status, run.workspace], ["failed", project.path]);
      project.write("late.txt", "here");
      assert.match((await owner.post(`/api/plans/${run.id}/resume?wait=30`)).answer, /here/);
    },

    async "runs and logs come in pages"() {
      const user = await api.newUser("page");
      const ids = [];
      for (let n = 0; n < 4; n++) ids.unshift((await user.post("/api/goals?wait=0", { goal: `${n} + 1` })).id);
      async function pages(path) {
        const { body, headers } = await user.send("GET", path);
        const next = headers.get("link")?.match(/^<(.+)>; rel="next"$/)[1];
        return [body, ...next ? await pages(next) : []];
      }
      const listed = (await pages("/api/plans?limit=2")).map((page) => page.map(({ id }) => id));
      assert.deepEqual(listed, [ids.slice(0, 2), ids.slice(2)]);

      await user.get(`/api/plans/${ids[0]}?wait=30`);
      const logs = await user.get(`/api/plans/${ids[0]}/logs`);
      assertDocumented("/api/plans/{id}/logs", logs);
      assert.deepEqual((await pages(`/api/plans/${ids[0]}/logs?limit=3`)).flat(), logs);
      assert.equal(logs.at(-1).status, "planned");
    },

    async "bad input is a 4xx that names the field, and leaves nothing behind"() {
      const user = await api.newUser("bad", "sudo");
      const bodies = [
        [{}, "goal"],
        [{ goal: " " }, "goal"],
        [{ goal: 42 }, "goal", /must be text/],
        [{ gaol: "x" }, "gaol", /Did you mean "goal"/],
        [{ goal: "x", mode: "fast" }, "mode", /auto, direct, deep/],
        [{ goal: "x", budget: -1 }, "budget"],
        [{ goal: "x", project: "sails" }, "project", /no project "sails"/],
        [{ goal: "x", workspace: "here" }, "workspace"],
        [{ goal: "x", workspace: site.workspace.join("missing") }, "workspace"],
        [{ goal: "x".repeat(5 * MB + 1) }, "goal", /5 MB/],
        [{ command: "report" }, "project"],
        [{ project: "sales", command: "reprot" }, "command", /Did you mean "report"/],
        [{ project: "sales", command: "report" }, "params.region", /missing/],
        [{ project: "sales", command: "report", params: { area: "x" } }, "params.area", /unknown.*takes region/],
        [{ plan: 3 }, "plan"],
        [{ plan: { nodes: [sum("a", "1", { needs: ["a"] })] } }, "plan"],
        [{ plan: "nodes: [{ id: a, tool: calculat }]" }, "plan", /calculate/],
        ["{", undefined, /not JSON/],
        ["[]"],
        ["null", "goal"],
        [`{"plan":${"[".repeat(50_000)}${"]".repeat(50_000)}}`, undefined, /100 levels/],
      ];
      for (const [body, field, text] of bodies) {
        assertRefused(await user.send("POST", "/api/goals", body), 400, field, text);
      }
      for (const query of ["plans?limit=0", "plans?limit=x", "plans?limt=1", "cost?by=x", "cost?since=2026-02-30"]) {
        assertRefused(await user.send("GET", `/api/${query}`), 400, query.match(/\?(\w+)/)[1]);
      }
      assertRefused(await user.send("GET", "/api/plans?before=nothing"), 404, "before");
      assertRefused(await user.send("GET", "/api/plans/%00%ff"), 404);
      assertRefused(await user.send("GET", "/api/nothing"), 404);
      assertRefused(await user.send("GET", "/api/goals"), 405, undefined, /takes POST/);
      assert.deepEqual(await user.get("/api/plans"), []);
      assert.ok(!site.home.has("workspaces/bad"));
      assert.ok(!(await user.send("GET", `/api/plans/${OWNER_TOKEN}`)).body.error.includes(OWNER_TOKEN));
    },

    async "a body over the limit is refused, whether or not its length is declared"() {
      const body = " ".repeat(10 * MB + 1);
      for (const path of ["/api/goals", "/mcp", "/api/v1/webhooks/inbound"]) {
        assertRefused(await owner.send("POST", path, body), 413, undefined, /10 MB/);
      }
      assertRefused(await owner.send("POST", "/api/goals", new Blob([body]).stream()), 413, undefined, /10 MB/);
    },

    async "a job is a draft until its plan is approved, and can then be run, paused and removed"() {
      const body = { when: "0 9 1 1 *", tz: "Europe/Paris", name: "new year", plan: { nodes: [sum("a", "2 * 4")] } };
      assertRefused(await owner.send("POST", "/api/schedules", { ...body, when: "sometimes" }), 400, "when");
      assertRefused(await owner.send("POST", "/api/schedules", { ...body, tz: "Mars" }), 400, "tz");
      assertRefused(await owner.send("POST", "/api/schedules", { ...body, catch_up: "soon" }), 400, "catch_up");
      const { status, slots, proposal } = await owner.post("/api/schedules", body);
      assert.deepEqual([status, slots[0].slice(4), await owner.get("/api/schedules")], [
        "draft",
        "-01-01T08:00:00.000Z",
        [],
      ]);

      const path = "/api/schedules/new%20year";
      assert.equal((await owner.post(`${path}/propose`)).proposal, proposal);
      assertRefused(await owner.send("POST", `${path}/approve`, { proposal: "other" }), 400);
      assert.equal((await owner.post(`${path}/approve`, { proposal })).next_at, slots[0]);
      const jobRun = await owner.post(`${path}/run?wait=30`);
      assert.deepEqual([jobRun.answer, (await owner.get(`${path}/history`))[0].run], ["8", jobRun.id]);
      assert.equal((await owner.post(`${path}/pause`)).status, "paused");
      assert.equal((await owner.post(`${path}/resume`)).status, "active");
      assertDocumented("/api/schedules/{name}", await owner.get(path));
      await owner.send("DELETE", path);
      assertRefused(await owner.send("GET", path), 404);
    },

    async "a socket gets every entry once and in order, across a pause and from any place"() {
      using folder = tempFolder({ old: "" });
      const { id } = await owner.plan([sum("a"), remove("b", "old", { needs: ["a"] })], { workspace: folder.path });
      await using whole = await owner.follow(`/ws/plans/${id}`);
      await owner.post(`/api/plans/${id}/approve`);
      await whole.until("waiting");
      await using rest = await owner.follow(`/ws/plans/${id}?after=4`);
      await owner.post(`/api/plans/${id}/nodes/b/approve`);
      await Promise.all([whole.until("done"), rest.until("done")]);
      const logs = await owner.get(`/api/plans/${id}/logs`);
      assert.deepEqual([whole.messages, rest.messages], [logs, logs.slice(4)]);
      assertRefused(await owner.send("GET", `/ws/plans/${id}`), 426);
    },

    async "a socket gets live text if it asks, and closes when its token is revoked"() {
      const user = await api.newUser("live");
      const { id } = await user.post("/api/goals", { goal: "Say hello" });
      await using quiet = await owner.follow(`/ws/plans/${id}`);
      const live = await user.follow(`/ws/plans/${id}?output=1`);
      await live.until("planned");
      await user.post(`/api/plans/${id}/approve`);
      await Promise.all([live.until("done"), quiet.until("done")]);
      const texts = live.messages.filter(({ type, node }) => type === "output" && node === "task");
      assert.equal(texts.map(({ text }) => text).join(""), "Hello from the model.");
      assert.deepEqual(live.messages.filter(({ seq }) => seq), quiet.messages);

      revokeUser(site.service, "live");
      assert.equal(await live.closed, 1008);
      await assert.rejects(user.follow(`/ws/plans/${id}`));
    },

    async "a journal larger than a socket's buffer arrives whole"() {
      const { id } = await owner.plan([sum("a")]);
      const notice = { type: "notice", text: "word ".repeat(20_000) };
      for (let n = 0; n < 12; n++) await site.service.store.journal.append(id, notice);
      await using socket = await owner.follow(`/ws/plans/${id}`);
      const logs = await owner.get(`/api/plans/${id}/logs`);
      await eventually(() => socket.messages.length >= logs.length);
      assert.deepEqual(socket.messages, logs);
    },
  });

  await t.step("the daemon stops with a socket open and an upload stalled", async () => {
    const socket = await owner.follow("/ws/plans/last");
    using upload = await Deno.connect({ hostname: "127.0.0.1", port: api.daemon.port });
    const head = `Host: localhost\r\nAuthorization: Bearer ${OWNER_TOKEN}\r\nContent-Length: 9`;
    await upload.write(new TextEncoder().encode(`POST /api/goals HTTP/1.1\r\n${head}\r\n\r\n{`));
    await eventually(() => socket.messages.length > 0);
    await owner.get("/api/health");
    assert.equal((await api.daemon.stop()).code, 0);
    assert.equal(await socket.closed, 1001);
    assert.deepEqual(api.daemon.log().filter(({ level }) => level !== "info"), []);
  });
});
