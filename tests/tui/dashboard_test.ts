import assert from "node:assert/strict";
import { openService } from "../../src/service/service.ts";
import { RunIndex } from "../../tui/dashboard/run_index.ts";
import { call, installation, PASS, write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { lacks, openTerminal, testInTerminal } from "../support/tmux.ts";

slow(testInTerminal)(
  "another process's run is answered, inspected, undone and rewound from the dashboard",
  async () => {
    using it = installation({ files: { "notes.md": "one\ntwo\n" } });
    await using terminal = await openTerminal(it);
    await terminal.run("agentcore");
    await terminal.sees("No runs yet");

    const plan = it.plan([
      { id: "sum", tool: "calculate", args: { expression: "6*7" } },
      write("note", "notes.md", "one\n{{sum}}\n", { checks: [{ file: "notes.md" }] }),
    ], { goal: "Note the answer 答え" });
    await it.run("run", "1+1");
    assert.equal((await it.run("run", "--plan", plan)).code, 3);
    await terminal.sees("Inbox (1)", "Note the answer");
    await terminal.press("g");
    await terminal.sees("1 of 2");
    await terminal.looksLike("dashboard_board");

    await terminal.press("2");
    await terminal.sees("y run it");
    await terminal.looksLike("dashboard_inbox");
    await terminal.press("y");
    await terminal.sees("Nothing waits for you");
    await terminal.press("1", "/");
    await terminal.type("ANSWER note");
    await terminal.sees("done 2", "/ ANSWER note", lacks("1+1"));
    await terminal.press("Enter", "Enter");
    await terminal.sees("✓ writes notes.md");
    await terminal.looksLike("dashboard_inspector");

    await terminal.press("Left", "Left");
    await terminal.sees("-two", "+42");
    await terminal.looksLike("dashboard_diff");
    // deno-lint-ignore no-control-regex
    assert.match(await terminal.screen("-e"), /\x1b\[32m(\x1b\[\d+m)*\+42/);

    // A later edit of the user's is not overwritten by pressing the same key twice.
    it.workspace.write("notes.md", "mine\n");
    await terminal.press("u", "y");
    await terminal.sees("1 file changed since");
    await terminal.press("y", "n");
    await terminal.sees(lacks("changed since"));
    assert.equal(it.workspace.read("notes.md"), "mine\n");
    it.workspace.write("notes.md", "one\n42\n");
    await terminal.press("u", "y");
    await terminal.sees("Undone: 1 file restored.", "u redo");
    assert.equal(it.workspace.read("notes.md"), "one\ntwo\n");

    await terminal.press("Right", "Right", "Up", "w");
    await terminal.sees("Rewind to sum");
    await terminal.type("+1");
    await terminal.press("Enter");
    await terminal.sees("6*7+1", "✓ deliver", lacks("Rewind to"));
    assert.equal(it.workspace.read("notes.md"), "one\n43\n");
    await terminal.press("Left");
    await terminal.sees(/undone +Note the answer/, /done +↳ from sum/);

    await terminal.resize(160, 50);
    await terminal.press("1");
    await terminal.sees("✓ done, undone", (screen) => screen.split("\n").length === 50);
    await terminal.resize(30, 8);
    await terminal.sees("The dashboard needs");
    await terminal.resize(80, 24);
    await terminal.press("?");
    await terminal.sees("Everywhere");
    await terminal.looksLike("dashboard_help");
    await terminal.press("q", "5");
    await terminal.sees("worker model", "sandbox");
    await terminal.press("q");
    await terminal.sees("exit 0");
    await terminal.assertRestored();
  },
);

slow(testInTerminal)(
  "a run is started, cancelled and resumed, and quitting asks first and leaves it resumable",
  async () => {
    const usage = { input: 100_000, output: 1000 };
    let stalls = true;
    await using claude = fakeAnthropic(({ schema, messages }) => {
      if (schema) return PASS;
      if (messages.length === 1) return { ...call("write_file", { path: "hello.txt", content: "Hello" }), usage };
      return stalls ? new Promise(() => {}) : "Written.";
    });
    using it = installation({ servers: [claude] });
    await using terminal = await openTerminal(it);
    await terminal.run("agentcore");
    await terminal.sees("No runs yet");

    await terminal.press("s", "Enter");
    await terminal.sees("Say what to do.");
    await terminal.type("Greet me in hello.txt");
    await terminal.press("Enter");
    await terminal.sees("[Approval]", "y allow");
    await terminal.press("y");
    await terminal.sees("Output so far", "Wrote 5 bytes", "1 running", () => claude.requests.length === 2);

    await terminal.press("c", "y");
    await terminal.sees("is cancelled", "r resume");
    await terminal.press("r");
    await terminal.sees("1 running", () => claude.requests.length === 3);
    await terminal.press("4");
    await terminal.sees("By model", /anthropic\/claude-\S+ +~?\$\d/, /\$[\d.]+ ┤ +█/, "of $10.00");

    await terminal.press("q");
    await terminal.sees("Quit, and interrupt 1 run?");
    await terminal.press("n");
    await terminal.sees(lacks("Quit, and"), "1 running");
    await terminal.press("C-c");
    await terminal.sees("Quit, and interrupt 1 run?");
    await terminal.press("C-c");
    await terminal.sees("was interrupted", "exit 130");
    await terminal.assertRestored();

    stalls = false;
    const { status, answer } = await it.json("resume", "last");
    assert.deepEqual([status, answer, it.workspace.read("hello.txt")], ["done", "Written.", "Hello"]);
  },
);

slow()("a change to an old run reaches the board, however many runs are newer", async () => {
  using it = installation();
  const old = await it.json("run", "--plan", it.plan([write("note", "note.txt", "hello")]));
  using service = await openService(it.environment);
  const { runs, journal } = service.store;
  const [{ original: started }] = await journal.readOriginals(old.id);
  for (let n = 0; n < 600; n++) {
    await runs.create(`run${n}`, [{ event: started }, { event: { type: "run.stopped", status: "done" } }]);
    runs.release(`run${n}`);
  }
  const index = new RunIndex(service, assert.ifError);
  await index.poll();
  assert.deepEqual([index.all.length, index.all[0].id, index.all[0].state], [601, old.id, "waiting"]);

  await it.run("cancel", old.id);
  for (let tick = 0; tick < 4; tick++) await index.poll();
  assert.deepEqual([index.all.at(-1).id, index.all.at(-1).status], [old.id, "cancelled"]);
});
