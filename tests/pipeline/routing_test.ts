import assert from "node:assert/strict";
import { CLAUDE } from "../../src/models/router.ts";
import { fail, PASS } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { byPurpose, inProcess, purposeOf, requestsFor } from "../support/service.ts";

const judged = (hard) => JSON.stringify({ kind: hard ? "software" : "talk" });
const roleOf = ({ model }) => Object.keys(CLAUDE).find((role) => CLAUDE[role].endsWith(model));

Deno.test("the cheap model decides who works, whatever words the task has", async () => {
  const classify = [judged(false), judged(true), "I cannot say."];
  await using claude = fakeAnthropic(byPurpose({ classify, work: "An answer" }));
  using site = await inProcess({ servers: [claude] });
  for (const task of ["What does the word fix mean?", "Baue den Parser um", "debug it, then design it"]) {
    assert.equal((await site.start(task, { audit: false })).status, "done");
  }
  assert.deepEqual(requestsFor(claude, "classify").map(roleOf), ["cheap", "cheap", "cheap"]);
  assert.deepEqual(requestsFor(claude, "work").map(roleOf), ["cheap", "worker", "cheap"]);
});

Deno.test("with one model nothing is classified", async () => {
  await using claude = fakeAnthropic(byPurpose({ classify: [], work: "An answer" }));
  using site = await inProcess({ servers: [claude] });
  for (const mode of ["auto", "direct"]) {
    await site.start("First this, then that. ".repeat(20), { mode, model: CLAUDE.worker, audit: false });
  }
  assert.deepEqual(claude.requests.map(purposeOf), ["work", "work"]);
});

Deno.test("a failure and a failed audit each escalate to the worker", async () => {
  for (
    const turns of [{ work: [{ status: 400 }, "B"], audit: [PASS] }, { work: ["A", "B"], audit: [fail("No."), PASS] }]
  ) {
    await using claude = fakeAnthropic(byPurpose(turns));
    using site = await inProcess({ servers: [claude] });
    assert.equal((await site.start("Erkläre es")).answer, "B");
    assert.deepEqual(requestsFor(claude, "work").map(roleOf), ["cheap", "worker"]);
  }
});
