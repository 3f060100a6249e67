import assert from "node:assert/strict";
import { ForbiddenError, NotFoundError, RateLimitError } from "../../src/base/errors.ts";
import { answerApproval, cancelRun, resumeRun, sendMessage } from "../../src/lifecycle/control.ts";
import { listRuns, readEntries, resolveRun, spendingOf, viewRun } from "../../src/lifecycle/queries.ts";
import { submitResume } from "../../src/lifecycle/queue.ts";
import { rewindRun } from "../../src/lifecycle/rewind.ts";
import { scratchWorkspace } from "../../src/users/roles.ts";
import { readPlan, startRun } from "../../src/lifecycle/start.ts";
import { exportTrace } from "../../src/lifecycle/trace.ts";
import { diffRun, undoRun } from "../../src/lifecycle/undo.ts";
import * as users from "../../src/users/users.ts";
import { call, shell, write } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { inProcess, lastText, UNATTENDED } from "../support/service.ts";

const CONFIG = `users:
  - { id: admin, role: sudo }
  - { id: guest, role: user, runs_per_hour: 3, budget: { per_day: 0.1 } }
  - { id: other }`;

async function withUsers(options) {
  const site = await inProcess({ home: { "config.yaml": CONFIG }, ...options });
  const as = (id) => users.actingAs(site.service, site.service.userOf(id));
  async function startAs(id, what, flags) {
    const request = typeof what === "string"
      ? { task: what }
      : { plan: await readPlan(as(id), JSON.stringify({ nodes: what }), "plan") };
    return startRun(
      as(id),
      { cwd: await scratchWorkspace(as(id)), yes: true, audit: false, ...request, ...flags },
      UNATTENDED,
    );
  }
  return { ...site, as, startAs };
}

Deno.test("nobody but an owner can see or touch another's run", async () => {
  await using ollama = fakeOllama(["hi"]);
  using site = await withUsers({ servers: [ollama] });
  const { id, approvals } = await site.startAs("guest", [
    { id: "p", prompt: "hi", tools: [] },
    write("a", "a", "a", { risk: "high" }),
  ]);
  const commands = [
    (service) => resolveRun(service, "last"),
    ...[resolveRun, viewRun, readEntries, diffRun, undoRun, cancelRun, exportTrace, submitResume].map(
      (command) => (service) => command(service, id),
    ),
    (service) => answerApproval(service, id, [...approvals.keys()][0], { decision: "approve" }),
    (service) => resumeRun(service, id, {}, UNATTENDED),
    (service) => rewindRun(service, id, { node: "a" }, UNATTENDED),
    (service) => sendMessage(service, id, "do this"),
  ];
  for (const service of [site.as("other"), site.as("admin")]) {
    for (const command of commands) await assert.rejects(async () => await command(service), NotFoundError);
    assert.deepEqual([
      listRuns(service, { limit: 9, user: "guest" }),
      spendingOf(service, { by: "run", user: "guest" }),
    ], [[], []]);
  }
  for (const service of [site.as("guest"), site.service]) {
    assert.deepEqual([viewRun(service, id).status, spendingOf(service, { by: "day" }).length], ["waiting", 1]);
  }
});

Deno.test("a user gets no code, network, project or folder beyond their own", async () => {
  await using ollama = fakeOllama([call("shell", { command: "touch a" }), "no"]);
  using site = await withUsers({ servers: [ollama], files: { private: "x" } });
  const theirs = await scratchWorkspace(site.as("other"));
  const flags = [
    { workspace: site.workspace.path },
    { cwd: theirs },
    { files: [site.workspace.join("private")] },
    { files: [site.home.join("config.yaml")] },
    { allow: ["shell"] },
    { allowHost: ["example.com"] },
    { baseUrl: ollama.url },
  ];
  for (const extra of flags) await assert.rejects(site.startAs("guest", "go", extra), ForbiddenError);
  await assert.rejects(site.startAs("admin", "go", { cwd: theirs }), ForbiddenError);

  await site.startAs("guest", "go", { ceiling: { tools: ["shell", "calculate"] } });
  assert.deepEqual(ollama.requests[0].tools, ["calculate"]);
  assert.match(lastText(ollama.requests[1]), /not granted/);
  const run = await site.startAs("guest", [write("a", "a", "a"), {
    id: "b",
    tool: "read_file",
    args: { path: "../../../config.yaml" },
  }]);
  assert.deepEqual([...run.nodes.values()].map(({ status }) => status), ["done", "failed"]);
  const planned = await site.startAs("guest", [shell("a", "touch a")]);
  assert.deepEqual([planned.status, planned.files], ["failed", []]);
});

Deno.test("a user's rate and budget are their own, and --budget cannot raise them", async () => {
  await using claude = fakeAnthropic((request) => ({ text: "hi", usage: { input: 1, output: request.maxTokens } }));
  using site = await withUsers({ servers: [claude] });
  const flags = { model: "anthropic/claude-sonnet-5-6" };
  site.service.settings.models = { cheap: flags, worker: flags };
  assert.equal((await site.startAs("guest", "hello")).status, "done");
  assert.match((await site.startAs("guest", "hello", { budget: 50 })).stop.error, /Today's budget for guest/);
  assert.equal((await site.startAs("other", "hello")).status, "done");
  await site.startAs("guest", "1 + 1");
  await assert.rejects(site.startAs("guest", "1 + 1"), RateLimitError);
});

Deno.test("a pairing code works once and not for long, and revoking ends tokens and pairings", async () => {
  let now = Date.now();
  using site = await withUsers({
    clock: { now: () => now },
    env: { AGENTCORE_API_TOKEN: "the-owners-token-7f3a9c1e" },
  });
  const { service } = site;
  const [{ code }, late, token] = [
    await users.createPairingCode(service, "guest"),
    await users.createPairingCode(service, "other"),
    await users.createToken(service, "guest"),
  ];
  assert.equal(await users.userWithToken(service, code), undefined);
  assert.equal((await users.pairUser(service, code, "telegram", "7")).id, "guest");
  assert.equal(await users.pairUser(service, code, "telegram", "8"), undefined);
  now += 601_000;
  assert.equal(await users.pairUser(service, late.code, "telegram", "9"), undefined);

  const known =
    async () => [users.userOnPlatform(service, "telegram", "7")?.id, (await users.userWithToken(service, token))?.id];
  assert.deepEqual(await known(), ["guest", "guest"]);
  assert.equal((await users.userWithToken(service, "the-owners-token-7f3a9c1e")).role, "owner");
  await assert.rejects(users.createToken(site.as("admin"), "admin"), ForbiddenError);
  users.revokeUser(service, "guest");
  assert.deepEqual(await known(), [undefined, undefined]);
});
