import assert from "node:assert/strict";
import { answerApproval } from "../../src/lifecycle/control.ts";
import { howToAsk } from "../../src/pipeline/execute/tools/request_permission.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call, testWithShell } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess, lastText } from "../support/service.ts";

const DIRECT = { mode: "direct", audit: false };
const askGit = call("request_permission", { reason: "to commit", git: "write" });
const askHosts = (...hosts) => call("request_permission", { reason: "to fetch", hosts });

Deno.test("a question parks the run, even with --yes, and only words answer it", async () => {
  await using ollama = fakeOllama([call("ask_user", { question: "Which?", options: ["old", "new"] }), "Thanks."]);
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("pick", DIRECT);
  const [{ id, card }] = run.waiting_for;
  assert.deepEqual(card, { kind: "question", question: "Which?", options: ["old", "new"] });
  await assert.rejects(answerApproval(site.service, run.id, id, { decision: "approve" }), /--answer/);
  await answerApproval(site.service, run.id, id, { decision: "approve", text: "neither" });
  assert.equal((await site.resume(run)).answer, "Thanks.");
  assert.equal(lastText(ollama.requests[1]), "neither");
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
});

Deno.test("giving up fails the run with its reason, and no other model is asked", async () => {
  const calls = [{ name: "give_up", args: { reason: "There is no data." } }, {
    name: "write_file",
    args: { path: "a", content: "" },
  }];
  await using ollama = fakeOllama([{ calls }]);
  await using claude = fakeAnthropic([]);
  using site = await inProcess({ servers: [ollama, claude] });
  const run = await site.start("total it", { mode: "direct" });
  assert.deepEqual([run.status, run.error, run.files], ["failed", "The model gave up: There is no data.", []]);
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
});

testWithShell("a refused commit says how to ask, and --yes then allows git", async () => {
  const commit = call("shell", {
    command: "git add -A && git -c user.name=A -c user.email=a@b.c commit -qm Add && git log --oneline",
  });
  await using ollama = fakeOllama([commit, askGit, commit, "Committed."]);
  using site = await inProcess({ servers: [ollama], files: { a: "a" } });
  new Deno.Command("git", { args: ["init", "-qb", "topic"], cwd: site.workspace.path }).outputSync();
  await site.start("commit", DIRECT);
  const [opening, refused, granted, log] = ollama.requests.map(lastText);
  assert.match(opening, /git repository, on branch topic/);
  assert.match(refused, /call request_permission with git: "write"/);
  assert.match(granted, /^Granted/);
  assert.match(log, /^\w+ Add/);
});

slow()("a host needs a person or --allow-host, and then holds for the rest of the run", async () => {
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response("the page"));
  const host = `127.0.0.1:${server.addr.port}`;
  const fetch = call("http_fetch", { url: `http://${host}/` });
  await using ollama = fakeOllama([
    fetch,
    askHosts(host),
    fetch,
    "ok",
    askHosts(host),
    "ok",
    askHosts(host),
    fetch,
    "no",
  ]);
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("fetch", DIRECT);
  assert.match(lastText(ollama.requests[1]), /call request_permission with the hosts/);
  const [{ id, card }] = run.waiting_for;
  assert.deepEqual([card.kind, card.privateHosts], ["permission", [host]]);
  await answerApproval(site.service, run.id, id, { decision: "approve" });
  await site.resume(run);
  assert.match(lastText(ollama.requests[3]), /the page/);

  assert.equal((await site.start("fetch", { ...DIRECT, allowHost: [host] })).status, "done");
  // A follow-up has a grant of its own.
  await site.start("again", { ...DIRECT, after: run.id }, site.person(() => ({ decision: "skip" })));
  assert.match(lastText(ollama.requests[7]), /The user refused/);
  assert.match(lastText(ollama.requests[8]), /Cannot connect/);
});

Deno.test("nobody is asked for what the run's flags rule out, or for what is no host", async () => {
  for (
    const [turn, flags, refusal] of [
      [askGit, { readOnly: true }, /cannot be allowed to write/],
      [askGit, { ceiling: { git: false } }, /cannot be allowed to write/],
      [askHosts("*.example.com"), { ceiling: { hosts: ["a.example.com"] } }, /cannot be allowed to reach/],
      [askHosts("https://example.com/a"), {}, /is not a host/],
      [askHosts(), {}, /Say what you need/],
    ]
  ) {
    await using ollama = fakeOllama([turn, "ok"]);
    using site = await inProcess({ servers: [ollama] });
    await site.start("go", { ...DIRECT, ...flags });
    assert.match(lastText(ollama.requests[1]), refusal);
  }
});

testWithShell("a direct task can ask for packages, on a card that --yes does not answer", async () => {
  await using claude = fakeAnthropic([call("install_packages", { manager: "pip", names: ["greeter"] })]);
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("plot", DIRECT);
  assert.ok(claude.requests[0].tools.includes("install_packages"));
  assert.deepEqual(run.waiting_for.map(({ card }) => [card.kind, card.tool]), [["high-risk", "install_packages"]]);
});

Deno.test("a model whose own server is not up yet is told so, and not only to ask for the host", () => {
  const advice = (host) => howToAsk(["request_permission", "process"], { error: `run with --allow-host ${host}` });
  for (const host of ["localhost:3000", "127.0.0.1:8123", "[::1]:80"]) assert.match(advice(host), /Nothing .* listens/);
  assert.doesNotMatch(advice("localhost.example.com:443"), /listens/);
});
