import assert from "node:assert/strict";
import { PASS, statuses, write } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { byPurpose, inProcess, lastText, requestsFor } from "../support/service.ts";

const planOf = (...nodes) => JSON.stringify({ goal: "A goal", nodes });
const CYCLE = planOf({ id: "a", prompt: "{{b}}" }, { id: "b", prompt: "{{a}}" });

Deno.test("an invalid plan goes back to the planner with the reason", async () => {
  const good = planOf(write("a", "a.txt", "a"), { id: "b", prompt: "Sum up", tools: [], needs: ["a"] });
  await using ollama = fakeOllama(byPurpose({
    plan: [CYCLE, planOf({ id: "a", tool: "write_fil" }), `Here it is:\n\`\`\`json\n${good}\n\`\`\``],
    work: "All done",
    audit: PASS,
  }));
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("do it", { mode: "deep" });
  assert.deepEqual([run.answer, statuses(run)], ["All done", { a: "done", b: "done" }]);
  const [, second, third] = requestsFor(ollama, "plan").map(lastText);
  assert.match(second, /cycle/i);
  assert.match(third, /write_file/);
  assert.match(lastText(requestsFor(ollama, "work")[0]), /larger task: do it[^]*Step a gave/);
});

Deno.test("a planner that never gets it right fails a deep run, and is done without in auto mode", async () => {
  await using ollama = fakeOllama(
    byPurpose({ classify: '{"kind": "internet"}', plan: CYCLE, work: "did it", audit: PASS }),
  );
  using site = await inProcess({ servers: [ollama] });
  assert.match((await site.start("do it", { mode: "deep" })).error, /No valid plan came back in 3 tries/);
  assert.equal((await site.start("do what https://example.com says")).answer, "did it");
});

Deno.test("planning moves up when the local model cannot do it", async () => {
  await using ollama = fakeOllama(byPurpose({ plan: "I would rather not." }));
  await using claude = fakeAnthropic(byPurpose({ plan: planOf(write("a", "a.txt", "a")), audit: PASS }));
  using site = await inProcess({ servers: [ollama, claude] });
  const run = await site.start("do it", { mode: "deep" });
  assert.equal(run.audit.by, "anthropic/claude-opus-5-6", "a planner's tool calls are still audited by a model");
});

Deno.test("a dry run plans and does nothing; resuming it needs no second plan", async () => {
  await using ollama = fakeOllama(byPurpose({ plan: [planOf(write("a", "a.txt", "a"))], audit: PASS }));
  using site = await inProcess({ servers: [ollama] });
  const planned = await site.start("do it", { mode: "deep", dryRun: true });
  assert.deepEqual([planned.status, statuses(planned), site.workspace.has("a.txt")], [
    "planned",
    { a: "pending" },
    false,
  ]);
  assert.equal((await site.resume(planned)).status, "done");
});

Deno.test("a model sees the start of the files that the task names", async () => {
  await using ollama = fakeOllama(["ok"]);
  using site = await inProcess({
    servers: [ollama],
    files: { "sales.csv": "region,amount\n", "other.csv": "private" },
  });
  await site.start("look at sales.csv and {{braces}}", { audit: false });
  assert.match(lastText(ollama.requests[0]), /other\.csv, sales\.csv[^]*sales\.csv:\nregion,amount[^]*\{\{braces\}\}/);
  assert.doesNotMatch(lastText(ollama.requests[0]), /private/);
});
