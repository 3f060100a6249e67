import assert from "node:assert/strict";
import { installation } from "../support/agentcore.ts";

Deno.test("users are added, listed, given a way in and removed", async () => {
  using site = installation();
  assert.deepEqual((await site.json("users", "add", "guest", "--per-day", "0.25")).budget, {
    per_run: 0.5,
    per_day: 0.25,
    per_month: 10,
  });
  const [listed, paired, token, twice] = await Promise.all([
    site.run("users"),
    site.run("users", "pair", "guest"),
    site.json("users", "token", "guest"),
    site.run("users", "add", "guest"),
  ]);
  assert.match(listed.out, /guest +user +\$0\.25 +30/);
  assert.match(paired.out, /\/pair \w{10}/);
  assert.ok(!site.home.read("agentcore.db").includes(token.token));
  assert.equal(twice.code, 2);
  await site.run("users", "remove", "guest");
  assert.deepEqual((await site.json("users")).map(({ id }) => id), ["owner"]);
});
