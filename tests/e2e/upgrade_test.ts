import assert from "node:assert/strict";
import { until } from "../sandbox/fixture.ts";
import { DIST, installation } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { hasBubblewrap, hasSeatbelt, slow, testNeeding } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

const test = testNeeding("a shell in a sandbox", hasSeatbelt || hasBubblewrap());

function installedCopy() {
  const prefix = tempFolder();
  Deno.mkdirSync(prefix.join("dist"));
  for (const { name, isFile } of Deno.readDirSync(DIST)) {
    if (isFile) Deno.copyFileSync(`${DIST}/${name}`, prefix.join("dist", name));
  }
  Deno.symlinkSync(Deno.execPath(), prefix.join("dist/deno"));
  return prefix;
}

slow(test)("a run goes on when an upgrade removes the files that it has not loaded yet", async () => {
  using prefix = installedCopy();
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

slow()("a daemon serves its page and does new kinds of work after an upgrade has removed its files", async () => {
  using prefix = installedCopy();
  using temporary = tempFolder();
  const token = "the-owner-s-token-for-this-test";
  const env = { AGENTCORE_API_TOKEN: token, TMPDIR: temporary.path };
  using site = installation({ program: prefix.join("dist/agentcore"), env });
  await using daemon = await startDaemon(site);
  Deno.removeSync(prefix.join("dist"), { recursive: true });

  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const post = (path, body) =>
    fetch(`${daemon.url}/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  async function answerTo(goal) {
    await (await post("goals", { goal })).json();
    return (await (await post("plans/last/approve?wait=60")).json()).answer;
  }
  assert.equal(await answerTo("6*7"), "42");
  // The system clears old temporary files.
  for (const { name } of Deno.readDirSync(temporary.path)) Deno.removeSync(temporary.join(name), { recursive: true });
  assert.match(await answerTo("convert 2 km to m"), /2,?000/);
  assert.match(await (await fetch(daemon.url)).text(), /<script type="module"/);
});
