import assert from "node:assert/strict";
import { until } from "../sandbox/fixture.ts";
import { DIST, installation } from "../support/agentcore.ts";
import { hasBubblewrap, hasSeatbelt, slow, testNeeding } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

const test = testNeeding("a shell in a sandbox", hasSeatbelt || hasBubblewrap());

slow(test)("a run goes on when an upgrade removes the files that it has not loaded yet", async () => {
  using prefix = tempFolder();
  Deno.mkdirSync(prefix.join("dist"));
  for (const { name, isFile } of Deno.readDirSync(DIST)) {
    if (isFile) Deno.copyFileSync(`${DIST}/${name}`, prefix.join("dist", name));
  }
  Deno.symlinkSync(Deno.execPath(), prefix.join("dist/deno"));
  const nodes = [
    { id: "wait", tool: "shell", args: { command: "touch began; until [ -e upgraded ]; do sleep 0.05; done" } },
    // A pipeline needs the parser, which is loaded only now.
    { id: "pipe", tool: "shell", args: { command: "echo done | tr a-z A-Z" }, needs: ["wait"] },
  ];
  const files = { "plan.yaml": JSON.stringify({ goal: "A test", nodes }) };
  using site = installation({ files, program: prefix.join("dist/agentcore") });
  const { finished } = site.start(["run", "--plan", "plan.yaml", "--yes"]);
  await until(() => site.workspace.has("began"));
  Deno.removeSync(prefix.join("dist"), { recursive: true });
  site.workspace.write("upgraded", "");
  const { code, out, err } = await finished;
  assert.deepEqual([code, out.trim()], [0, "DONE"], err);
});
