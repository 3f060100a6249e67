import assert from "node:assert/strict";
import { sleep } from "../../src/base/wait.ts";
import { listRuns, viewRun } from "../../src/lifecycle/queries.ts";
import { undoRun } from "../../src/lifecycle/undo.ts";
import { eventually, LAUNCHER, testWithShell } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { SLOW, slow } from "../support/needs.ts";
import { inProcess } from "../support/service.ts";
import { answerCards, assertStoryEnded, seeded, story } from "../support/story.ts";

/** Sends SIGKILL a random time after a random event. Returns whether that found the process alive. */
async function runAndKill(site, args, random) {
  const options = { args: [...args, "--events"], cwd: site.workspace.path, clearEnv: true, env: site.environment };
  const child = new Deno.Command(LAUNCHER, { ...options, stdin: "null", stdout: "piped", stderr: "null" }).spawn();
  let events = 1 + Math.floor(random() * 16);
  const delayMs = random() * 25;
  for await (const chunk of child.stdout) {
    events -= chunk.filter((byte) => byte === 10).length;
    if (events > 0) continue;
    await sleep(delayMs);
    try {
      child.kill("SIGKILL");
    } catch {
      // It had finished.
    }
    break;
  }
  return (await child.status).signal === "SIGKILL";
}

const KILLS = SLOW ? 50 : 5;

slow(testWithShell)(
  "runs that are killed at random moments end as the unbroken one does, and can be undone",
  async () => {
    const { script, files } = story((name) => ({ name: "shell", args: { command: `echo x >> ${name}` } }));
    await using claude = fakeAnthropic(script);
    const random = seeded(50);
    for (let kills = 0; kills < KILLS;) {
      using site = await inProcess({ files, servers: [claude], env: { AGENTCORE_BUDGET_PER_RUN: "9" } });
      let args = ["run", "go", "--mode", "deep", "--yes"];
      let view;
      do {
        kills += Number(await runAndKill(site, args, random));
        const { id } = listRuns(site.service, { limit: 1 })[0];
        // A child that was being started holds the dead owner's lock for a moment.
        await eventually(() => (view = viewRun(site.service, id)).status !== "running");
        assert.ok(["interrupted", "waiting", "done"].includes(view.status), `${view.status}: ${view.stop?.error}`);
        await answerCards(site, view);
        args = ["resume", "last"];
      } while (view.status !== "done");
      assertStoryEnded(site, site.result(view), `after ${kills} kills`);
      await undoRun(site.service, view.id);
      assert.deepEqual(Object.keys(files).map(site.workspace.read), Object.values(files));
    }
  },
);
