import assert from "node:assert/strict";
import { installation, PASS, shell } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { openTerminal, testInTerminal, testInTerminalWithShell } from "../support/tmux.ts";

async function answer(terminal, text) {
  await terminal.type(text);
  await terminal.press("Enter");
}

slow(testInTerminalWithShell)("plain cards are answered and edited by typing, but never by typing ahead", async () => {
  using site = installation({ files: { a: "a", b: "b" } });
  const plan = site.plan([
    shell("wait", "until [ -f go ]; do sleep 0.02; done"),
    { id: "remove", tool: "delete_file", args: { path: "a" }, needs: ["wait"] },
  ]);
  await using terminal = await openTerminal(site, { height: 50 });
  await terminal.run(`agentcore run --plain --plan ${plan}`);
  await terminal.sees("Run this plan?", "[y] run it");
  await answer(terminal, "y");
  await terminal.sees("wait: shell");
  await answer(terminal, "y");
  await terminal.sees(/^y$/m);
  site.workspace.write("go", "");

  await terminal.sees("Allow this high-risk call?", "[e] edit");
  await answer(terminal, "e");
  await terminal.sees("as JSON");
  await answer(terminal, '{"path": "b"}');
  await terminal.sees("exit 0");
  assert.deepEqual(["a", "b"].map(site.workspace.has), [true, false]);
});

testInTerminal("with an Ollama that has no model, a run offers to pull one and then goes on", async () => {
  await using ollama = fakeOllama(["A poem.", PASS], { models: [] });
  using site = installation({ servers: [ollama] });
  await using terminal = await openTerminal(site, { width: 120, height: 50 });
  await terminal.run("agentcore run --plain 'a poem, please'");
  await terminal.sees("Download qwen");
  await answer(terminal, "y");
  await terminal.sees("is ready", "A poem.", "exit 0");
  assert.equal(ollama.pulls.length, 1);
});
