/** Input that is small enough in bytes but would take a great deal of memory, and a disk or a database that fails. */
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { jsonExcess } from "../../src/base/json.ts";
import { serveApi } from "../api/api.ts";
import { installation, LAUNCHER, shell, testWithShell, write } from "../support/agentcore.ts";
import { slow, testNeeding } from "../support/needs.ts";

/** The process dies if its heap passes this. */
const CAPPED = { DENO_V8_FLAGS: "--max-old-space-size=200" };
const NODE = "nodes:\n- id: a\n  prompt: x\n";

Deno.test("brackets count towards JSON's limits, except inside text", () => {
  assert.match(jsonExcess("[".repeat(101)), /100 levels/);
  assert.match(jsonExcess(`[${"{},".repeat(300_000)}1]`), /500,000 values/);
  assert.equal(jsonExcess(JSON.stringify([`\\"${"[".repeat(200)}`, "\\", "[".repeat(200)])), undefined);
});

slow()("a plan that would flood memory is refused with its limit", async () => {
  const plans = {
    "list.yaml": `${NODE}  needs:\n${"  - a\n".repeat(650_000)}`,
    "lists.yaml": `${NODE}  needs: [${"[],".repeat(110_000)}a]`,
    "faults.json": `{"nodes": [{"id": "a", "prompt": "x", "checks": [${"{},".repeat(200_000)}1]}]}`,
    "deep.json": `{"nodes": ${"[".repeat(2e6)}${"]".repeat(2e6)}}`,
  };
  using site = installation({ files: plans, env: CAPPED });
  for (const name of Object.keys(plans)) {
    const { code, err } = await site.run("run", "--plan", name, "--dry-run");
    assert.equal(code, 2, err);
    assert.match(err, new RegExp(`${name}:\\d+: .*limit`));
  }
});

slow(testWithShell)("references that add up to a gigabyte are refused with the limit", async () => {
  using site = installation({ env: CAPPED });
  const plan = site.plan([shell("a", "yes | head -c 50000000"), write("b", "out", "{{a}}".repeat(20))]);
  const { code, err } = await site.run("run", "--plan", plan, "--yes");
  assert.equal(code, 1);
  assert.match(err, /limit of 16 MB\. Use \{\{a\.file\}\}/);
});

slow()("the daemon refuses a flood of brackets on every kind of route", async () => {
  await using api = await serveApi({ env: CAPPED });
  const floods = ["[".repeat(4e6) + "]".repeat(4e6), `[${"[],".repeat(2.5e6)}1]`];
  for (const path of ["/api/goals", "/mcp", "/api/v1/webhooks/inbound"]) {
    for (const flood of floods) assert.match((await api.owner.send("POST", path, flood)).body.error, /limit of/);
  }
  assert.deepEqual((await api.owner.send("GET", "/api/plans")).status, 200);
});

testNeeding("/dev/full", Deno.build.os === "linux")(
  "a command fails when its output does not fit the disk",
  async () => {
    using site = installation();
    const plan = site.plan([write("a", "a.txt", "text")]);
    for (const args of [["run", "--plan", plan, "--yes"], ["diff", "last"], ["cost", "--json"], ["--help"]]) {
      const { code, stderr } = await new Deno.Command("sh", {
        args: ["-c", '"$@" > /dev/full', "sh", LAUNCHER, ...args],
        cwd: site.workspace.path,
        clearEnv: true,
        env: site.environment,
      }).output();
      assert.match(new TextDecoder().decode(stderr), /Cannot write to standard output: No space left/);
      assert.equal(code, 1);
    }
  },
);

slow()("doctor finds a damaged database, and other commands name the file", async () => {
  using site = installation();
  await site.run("run", "6*7");
  const path = site.home.join("agentcore.db");
  const database = new DatabaseSync(path);
  const { start } = database.prepare(
    "SELECT (rootpage - 1) * page_size AS start FROM sqlite_schema, pragma_page_size WHERE name = 'events'",
  ).get();
  database.close();
  Deno.writeFileSync(path, Deno.readFileSync(path).fill(0xff, start, start + 4096));

  const [doctor, show] = await Promise.all([site.json("doctor"), site.run("show", "last")]);
  assert.deepEqual([doctor.code, show.code], [1, 1]);
  for (const message of [doctor.checks.find(({ name }) => name === "database").detail, show.err]) {
    assert.ok(message.includes(`${path} is damaged`), message);
  }
});

Deno.test("the daemon does not start with a weak token", async () => {
  using site = installation({ env: { AGENTCORE_API_TOKEN: "1234" } });
  const { code, err } = await site.run("daemon", "--port", "0");
  assert.equal(code, 2);
  assert.match(err, /AGENTCORE_API_TOKEN is too easy to guess/);
});
