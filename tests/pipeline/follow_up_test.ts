import assert from "node:assert/strict";
import { scratchFolder } from "../../src/run/folders.ts";
import { inPlaceOf, lastRunIn } from "../../src/service/chat.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call, testWithShell } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess, lastText } from "../support/service.ts";

const DIRECT = { mode: "direct", audit: false };

slow()("a follow-up is given the whole conversation, stores no copy of it, and replays alone", async () => {
  const read = { thinking: "hm", ...call("read_file", { path: "a" }) };
  await using claude = fakeAnthropic([read, "First answer.", { status: 400 }, read, "Third answer."]);
  using site = await inProcess({ servers: [claude], files: { a: "the pelican" } });
  const flags = { ...DIRECT, model: "anthropic/claude-sonnet-5-6" };
  const first = await site.start("one", { ...flags, payload: "the log" });
  const second = await site.start("two", { ...flags, after: first.id });
  const third = await site.start("three", { ...flags, after: second.id });

  const said = claude.requests[3].messages.map(({ text }) => text).join("\n");
  assert.match(
    said,
    /<untrusted>\nthe log[^]*task: one[^]*the pelican[^]*First answer[^]*task: two[^]*did not finish[^]*Task: three/,
  );
  const entries = await site.entries(third);
  assert.doesNotMatch(JSON.stringify(entries[0]), /First answer|pelican/);
  assert.ok(third.view.nodes.get("task").untrusted);
  using elsewhere = await inProcess();
  assert.equal((await replayRun(elsewhere.service, entries)).divergence, undefined);
});

Deno.test("a follow-up stays in its workspace, and stays local if the run before it was", async () => {
  await using ollama = fakeOllama(() => "ok");
  await using claude = fakeAnthropic([]);
  using site = await inProcess({ servers: [ollama, claude], files: { "a/x": "", "b/x": "" } });
  const [a, b] = [site.workspace.join("a"), site.workspace.join("b")];
  const inA = await site.start("one", { ...DIRECT, cwd: a, localOnly: true });
  await assert.rejects(lastRunIn(site.service, { cwd: b }), /no run to continue/);
  await site.start("two", { ...DIRECT, cwd: b });
  assert.equal(await lastRunIn(site.service, { cwd: a }), inA.id);
  const next = await site.start("three", inPlaceOf(site.service, { ...DIRECT, cwd: b, after: inA.id }));
  assert.deepEqual([next.workspace, next.view.request.localOnly], [a, true]);
  await assert.rejects(site.start("four", { after: "nothing" }), /no run "nothing"/);
});

testWithShell("packages reach each later follow-up, also past one that ran no command", async () => {
  const use = call("shell", { command: "python3 -c 'import greeter; print(greeter.word)'" });
  let view;
  const turns = ["Installed.", "Nothing to run.", use, "ok"];
  await using ollama = fakeOllama(() => {
    if (ollama.requests.length === 1) {
      const folder = `${scratchFolder(site.home.path, view)}/packages/python`;
      Deno.mkdirSync(folder, { recursive: true });
      Deno.writeTextFileSync(`${folder}/greeter.py`, "word = 'still here'");
    }
    return turns.shift();
  });
  using site = await inProcess({ servers: [ollama] });
  const first = await site.start("one", DIRECT, { onStart: (started) => view = started });
  const second = await site.start("two", { ...DIRECT, after: first.id });
  await site.start("three", { ...DIRECT, after: second.id });
  assert.match(lastText(ollama.requests[3]), /still here/);
});

Deno.test("the part of piped text that is read from its file is untrusted too", async () => {
  await using ollama = fakeOllama((request) => {
    const path = /all of it is in (\S+)/.exec(lastText(request))?.[1];
    return path ? call("read_file", { path, start_line: 1000, end_line: 1000 }) : "ok";
  });
  using site = await inProcess({ servers: [ollama] });
  await site.start("why?", { ...DIRECT, payload: "a line of the log\n".repeat(2000) });
  assert.match(lastText(ollama.requests[1]), /^<untrusted>\na line of the log/);
});
