import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { DIST, eventually, installation, PASS, shell, write } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { openTerminal, testInTerminal, testInTerminalWithShell } from "../support/tmux.ts";

const occurrences = (text, part) => text.split(part).length - 1;

slow(testInTerminalWithShell)(
  "a run is approved, steered and edited in place, and leaves its outcome behind",
  async () => {
    const usage = { input: 10_000, output: 100 };
    await using claude = fakeAnthropic(({ schema }) => ({
      text: schema ? PASS : "**AMER** leads:\n\n- by `876`",
      usage,
    }));
    using it = installation({ servers: [claude], files: { "old.txt": "", "older.txt": "" } });
    const plan = it.plan([
      shell("total", String.raw`printf 'one\n\033]2;owned\007\033[2J合計\n'; until [ -e go ]; do sleep 0.05; done`),
      { id: "tidy", tool: "delete_file", args: { path: "old.txt" }, needs: ["total"] },
      { id: "comment", prompt: "What stands out in {{total}}", tools: [], needs: ["tidy"] },
    ], { goal: "Total the sales" });
    await using terminal = await openTerminal(it);

    await terminal.run(`agentcore run --plan ${plan} --budget 1`);
    await terminal.sees("Run this plan?", "y run it");
    await terminal.press("y");
    await terminal.sees("total │ 合計");
    await terminal.looksLike("live_working");
    assert.doesNotMatch(await terminal.tmux("display", "-p", "#{pane_title}"), /owned/);

    // The card comes in the middle of a message, and the rest of the message does not answer it.
    await terminal.type("be brief, sa");
    await terminal.sees("› be brief, sa");
    it.workspace.write("go", "");
    await terminal.sees("Allow this high-risk call?");
    await terminal.type("y no more");
    await terminal.sees("› be brief, say no more");
    await terminal.press("Enter");
    await terminal.sees("e edit");
    await terminal.looksLike("live_card");

    await terminal.press("e", "C-u", "Enter");
    await terminal.sees("Edit the call of delete_file", /path.*\n.*\n.*path/);
    await terminal.type("older.txt");
    await terminal.press("Enter");
    await terminal.sees("exit 0");
    await terminal.looksLike("live_outcome");
    await terminal.assertRestored();
    assert.deepEqual([it.workspace.has("old.txt"), it.workspace.has("older.txt")], [true, false]);
    assert.match(JSON.stringify(claude.requests[0].messages), /The user adds: be brief, say no more/);
  },
);

slow(testInTerminal)("a tall card ignores keys typed ahead, scrolls to its end, and survives a resize", async () => {
  using it = installation();
  const lines = Array.from({ length: 60 }, (_, index) => `line ${index + 1} 漢字`).join("\n");
  await using terminal = await openTerminal(it, { width: 100, height: 30, env: { NO_COLOR: "1", CI: "true" } });

  await terminal.run(`agentcore run --plan ${it.plan([write("long", "long.txt", lines)])}`);
  await terminal.type("yy");
  await terminal.sees("more lines", /y run it|› yy/);
  await terminal.press("Escape");
  await terminal.sees("y run it");
  assert.equal(it.workspace.has("long.txt"), false);
  // deno-lint-ignore no-control-regex
  assert.doesNotMatch(await terminal.screen("-e"), /\x1b\[(\d+;)*3[0-8]/, "NO_COLOR");

  await terminal.resize(60, 30);
  const narrow = await terminal.sees(/^╭─ Run this plan\? ─{41}╮$/m, /^╰.{58}╯$/m);
  assert.equal(occurrences(narrow, "Run this plan?"), 1);
  await terminal.resize(80, 24);
  await terminal.sees(/^╭─ Run this plan\? ─{61}╮$/m, "y run it");
  await terminal.press("End");
  await terminal.sees("line 60 漢字", "Seen by: no model", "end ─╯");

  await terminal.press("C-c");
  const left = await terminal.sees("exit 130", "Go on with: agentcore resume");
  assert.doesNotMatch(left, /Seen by|╯/);
  await terminal.assertRestored();

  await terminal.run("agentcore resume last | sed 's/^/piped: /'");
  await terminal.sees("y run it");
  await terminal.press("y");
  const piped = await terminal.sees("exit 0", "+ long.txt");
  assert.equal(occurrences(piped, "piped: "), 1);
  assert.match(piped, /^piped: Wrote .*long\.txt/m);
});

slow(testInTerminal)("a signal or a closed terminal stops the run in good order", async () => {
  using it = installation();
  await using terminal = await openTerminal(it);
  const plan = it.plan([write("note", "note.txt", "hello")]);
  const pidFile = it.user.join("pid");

  await terminal.run(`sh -c 'echo $$ > ${pidFile}; exec agentcore run --plan ${plan}'`);
  await terminal.sees("Run this plan?");
  Deno.kill(Number(it.user.read("pid")), "SIGTERM");
  await terminal.sees("Interrupted.", "exit 130");
  await terminal.assertRestored();

  await terminal.run("agentcore resume last");
  await terminal.sees("Run this plan?");
  await terminal.tmux("kill-server");
  const run = await eventually(() => it.json("show", "last").then((run) => run.status !== "running" && run));
  assert.deepEqual([run.status, run.error], ["interrupted", "Interrupted."]);
});

testInTerminal("with no model, the live view gives way to the offer of one", async () => {
  await using ollama = fakeOllama(() => "Hello there.", { models: [] });
  using it = installation({ servers: [ollama] });
  await using terminal = await openTerminal(it);
  await terminal.run("agentcore run --no-audit say hello");
  await terminal.sees("[y/N]");
  await terminal.press("y", "Enter");
  await terminal.sees("Hello there.", "exit 0");
  assert.equal(ollama.pulls.length, 1);
});

slow(testInTerminal)("plain output does not load Ink", async () => {
  using copy = tempFolder();
  cpSync(DIST, copy.path, { recursive: true, filter: (path) => !path.endsWith(".deno") });
  for (const { name } of Deno.readDirSync(copy.path)) {
    if (name.endsWith(".js") && copy.read(name).includes("ink-root")) {
      copy.write(name, `throw new Error("Ink was loaded");${copy.read(name)}`);
    }
  }
  using it = installation();
  await using terminal = await openTerminal(it);
  const run = `"$A" run '6*7'`;
  const plain = [`${run} --plain`, `${run} --json`, `${run} --events`, `TERM=dumb ${run}`, `${run} </dev/null`];
  const script = [...plain, `echo 1+1 | "$A" chat`, `"$A" | cat`, "echo all were plain", run].join(" &&\n");
  it.user.write("script", `A=${copy.join("agentcore")}\n${script}`);
  await terminal.run(`sh ${it.user.join("script")}`);
  await terminal.sees(/all were plain\nerror: Ink was loaded\nexit 1/);
});

slow(testInTerminal)("the terminal is restored when the process exits or crashes with no time to tidy up", async () => {
  using it = installation();
  await using terminal = await openTerminal(it);
  // The script gets at the running product through a signal that the product has no use for.
  for (const [ending, status] of [["Deno.exit(130)", 130], ["Promise.reject(new Error('A bug'))", 1]]) {
    it.user.write(
      "main.js",
      `
      Deno.writeTextFileSync("pid", String(Deno.pid));
      process.on("SIGUSR2", () => void ${ending});
      await import(${JSON.stringify(join(DIST, "main.js"))});`,
    );
    await terminal.run(`'${Deno.execPath()}' run -A --no-config ${it.user.join("main.js")}`);
    await terminal.sees("No runs yet");
    Deno.kill(Number(it.workspace.read("pid")), "SIGUSR2");
    await terminal.sees(`exit ${status}`, status === 1 ? "A bug" : "$");
    await terminal.assertRestored();
  }
});
