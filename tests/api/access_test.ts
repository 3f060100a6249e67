import assert from "node:assert/strict";
import { RateLimiter } from "../../src/api/guards.ts";
import { createToken, revokeUser } from "../../src/users/users.ts";
import { SESSION_SECONDS, Sessions } from "../../src/api/sessions.ts";
import { assertRefused, OWNER_TOKEN, serveApi, statusWith, sum, together } from "./api.ts";

const ROLES = ["user", "sudo", "owner"];

/** Written out here, so that a route cannot lower its own bar unnoticed. All others take any user's token. */
const NOT_FOR_USERS = { "/api/mcp/": "sudo", "/api/schedules": "sudo", "/api/v1/webhooks/deliveries": "owner" };

Deno.test("who may call what", async (t) => {
  await using api = await serveApi();
  const { owner, stranger, daemon, site } = api;
  const clients = { user: await api.newUser("una"), sudo: await api.newUser("sid", "sudo") };
  const { paths } = await owner.get("/api/openapi.json");
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation }))
  );
  const { id } = await owner.plan([sum("a")]);
  const call = (client, { method, path }) => client.send(method, path.replace("{id}", id).replace(/\{\w+\}/, "a"));
  const signIn = async (client) => (await client.send("POST", "/api/session")).headers.get("set-cookie");

  await together(t, {
    async "every route of the OpenAPI document but health refuses a missing or a wrong token"() {
      const wrong = [
        api.client({ authorization: "Bearer ac_0" }),
        api.client({ cookie: `agentcore_${daemon.port}=0` }),
      ];
      const open = new Set();
      for (const operation of [...operations, { method: "POST", path: "/mcp" }]) {
        for (const client of [stranger, ...wrong]) {
          if ((await call(client, operation)).status !== 401) open.add(operation.path);
        }
      }
      assert.deepEqual([...open], ["/api/health"]);
      assert.ok(operations.length > 20);
      assertRefused(await stranger.send("GET", "/api/plans"), 401, undefined, /agentcore users token/);
    },

    async "a token for an MCP client opens /mcp and nothing else"() {
      const client = api.client({ authorization: `Bearer ${await createToken(site.service, "owner", "mcp")}` });
      const open = new Set();
      for (const operation of [...operations, { method: "POST", path: "/mcp" }]) {
        if ((await call(client, operation)).status !== 401) open.add(operation.path);
      }
      assert.deepEqual([...open], ["/api/health", "/mcp"]);
    },

    async "every route refuses a role too low for it, and another's run does not exist"() {
      for (const operation of operations.filter(({ security }) => security[0]?.token)) {
        const { method, path } = operation;
        const needed = Object.entries(NOT_FOR_USERS).find(([start]) => path.startsWith(start))?.[1] ?? "user";
        assert.equal(operation["x-role"], needed, path);
        for (const [role, client] of Object.entries(clients)) {
          const { status } = await call(client, operation);
          const what = `${method} ${path} as ${role} gave ${status}`;
          if (ROLES.indexOf(role) < ROLES.indexOf(needed)) assert.equal(status, 403, what);
          else if (path.includes("/plans/{id}")) assert.equal(status, 404, what);
          else assert.ok(status !== 401 && status !== 403 && status < 500, what);
        }
      }
      assert.equal((await owner.get(`/api/plans/${id}`)).status, "planned");
    },

    async "a user keeps to a scratch folder and a few tools"() {
      const user = await api.newUser("uli");
      const goal = { goal: "1 + 1", workspace: site.workspace.path };
      assertRefused(await user.send("POST", "/api/goals", goal), 403, "workspace");
      const run = await user.run([{ id: "a", tool: "http_fetch", args: { url: `${daemon.url}/api/health` } }]);
      assert.match(run.error, /not granted/);
      assert.ok(run.workspace.startsWith(site.home.join("workspaces/uli/")));
      assert.deepEqual((await user.get("/api/plans")).map((run) => run.id), [run.id]);
    },

    async "the cookie stands for its token until it is ended or that is revoked"() {
      const user = await api.newUser("cleo");
      const [first, second] = [await signIn(user), await signIn(user)];
      assert.match(first, /; HttpOnly; SameSite=Strict/);
      assert.ok(!first.includes(user.headers.authorization.slice(7)));
      const [one, two] = [first, second].map((header) => api.client({ cookie: header.split(";")[0] }));
      assert.deepEqual(await one.get("/api/session"), { id: "cleo", role: "user" });
      assertRefused(await one.send("POST", "/api/session"), 401);

      assert.match((await one.send("DELETE", "/api/session")).headers.get("set-cookie"), /Max-Age=0/);
      assertRefused(await one.send("GET", "/api/session"), 401);
      await two.get("/api/session");
      revokeUser(site.service, "cleo");
      assertRefused(await two.send("GET", "/api/session"), 401);
    },

    async "a session is in the store, without its token, and expires"() {
      const secret = (await signIn(owner)).match(/=(\w+)/)[1];
      const { database } = site.service.store;
      const after = (seconds) => new Sessions(database, { now: () => Date.now() + seconds * 1000 }).tokenOf(secret);
      assert.deepEqual([await after(0), await after(SESSION_SECONDS)], [OWNER_TOKEN, undefined]);
      for (const { id, token } of database.all("SELECT * FROM sessions")) {
        assert.ok(id !== secret && !new TextDecoder().decode(token).includes(OWNER_TOKEN));
      }
    },

    async "a foreign Host or Origin is refused, even with a token"() {
      const own = `localhost:${daemon.port}`;
      const foreign = [
        { host: `site.example:${daemon.port}` },
        { host: "localhost.site.example" },
        { host: own, origin: "http://site.example" },
        { host: own, origin: `http://localhost:${daemon.port + 1}` },
        { host: own, origin: "null" },
      ];
      for (const path of ["/", "/api/health", "/api/plans", "/mcp", `/ws/plans/${id}`]) {
        for (const headers of foreign) {
          assert.equal(await statusWith(daemon, "GET", path, { ...owner.headers, ...headers }), 403, path);
        }
      }
      const headers = { ...owner.headers, host: own, origin: `http://${own}` };
      assert.equal(await statusWith(daemon, "GET", "/api/plans", headers), 200);
    },

    async "the dashboard and the health need no token, and only an owner gets the health's details"() {
      assert.match(await stranger.get("/"), /<title>/);
      assert.equal((await stranger.send("HEAD", "/")).status, 200);
      assert.deepEqual((await stranger.get("/api/health")).parts.queue, { ok: true });
      assert.match((await owner.get("/api/health")).parts.queue.detail, /at once/);
    },

    async "the page at /docs shows every route and loads nothing"() {
      const page = await owner.get("/docs");
      for (const { method, path } of operations) assert.ok(page.includes(`<h2>${method} ${path}</h2>`), path);
      assert.doesNotMatch(page, /<script|<link|src=|href="http/);
    },
  });

  await t.step("one who floods the daemon is slowed, and nobody else", async () => {
    const flooder = await api.newUser("flo");
    let refused;
    for (let round = 0; !refused && round < 200; round++) {
      const answers = await Promise.all(Array.from({ length: 25 }, () => flooder.send("GET", "/api/session")));
      refused = answers.find(({ status }) => status === 429);
    }
    assert.equal(refused.headers.get("retry-after"), "1");
    await clients.user.get("/api/session");
  });
});

Deno.test("the rate limit allows a burst and then refills", () => {
  const limiter = new RateLimiter();
  const allowedAt = (nowMs) => {
    for (let taken = 0;; taken++) {
      try {
        limiter.take("a", nowMs);
      } catch {
        return taken;
      }
    }
  };
  assert.deepEqual([0, 0, 1000, 1e9].map(allowedAt), [600, 0, 50, 600]);
});
