import assert from "node:assert/strict";
import { listRuns, viewRun } from "../../src/lifecycle/queries.ts";
import { eventually, PASS } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { longJob } from "../support/long_job.ts";
import { slow } from "../support/needs.ts";
import { inProcess, purposeOf } from "../support/service.ts";

slow()("a job of 300 turns needs no flag for its limits, is compacted, survives SIGKILL and replays", async () => {
  const { files, script } = longJob(300);
  await using ollama = fakeOllama((request) => {
    if (ollama.requests.length === 170) first.child.kill("SIGKILL");
    return purposeOf(request) === "audit" ? PASS : script(request);
  }, { models: [{ name: "large:70b", window: 131_072 }] });
  const home = { "config.yaml": "models: { cheap: { model: ollama/large:70b, context_window: 110000 } }" };
  using site = await inProcess({ files, home, servers: [ollama] });
  const first = site.launch(["run", "Go through the ledger", "--mode", "direct", "--yes"]);
  assert.equal((await first.finished).code, 137);
  const { id } = listRuns(site.service, { limit: 1 })[0];
  await eventually(() => viewRun(site.service, id).status !== "running");

  const run = await site.json("resume", id);
  assert.deepEqual([run.status, run.answer, run.files.length], ["done", "Finished at turn 300.", 29]);
  assert.equal((await site.entries(run, "conversation.compacted")).length, 2);
  assert.equal((await site.entries(run, "tool.finished")).length, 299);
  const requests = ollama.requests.length;
  const replay = await site.run("replay", id);
  assert.deepEqual([replay.code, ollama.requests.length], [0, requests], replay.err);
});
