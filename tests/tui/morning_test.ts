import assert from "node:assert/strict";
import { describeEdit } from "../../src/protocol/describe_entry.ts";
import { ignoredByGit } from "../../src/service/changed_files.ts";
import { LiveRun } from "../../tui/live.ts";
import { textOf } from "../../tui/text/rows.ts";
import { foldRun } from "../../src/protocol/run_view.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { lacks, openTerminal, testInTerminal } from "../support/tmux.ts";
import { nightInstallation, nightModel, workThroughTheNight } from "./night.ts";

slow(testInTerminal)(
  "the morning's board shows folders and failures, takes an answer, and undoes one file",
  async () => {
    await using claude = nightModel();
    using it = nightInstallation(claude);
    await workThroughTheNight(it);
    await using terminal = await openTerminal(it);
    await terminal.run("agentcore");
    await terminal.sees(/✗ failed +Summarise the quarter +accounts /, /✓ unchecked +1250 \* 1\.19 +shop /);

    await terminal.press("2");
    await terminal.sees("2  Leave them in the inbox until they are paid", "1/2 choose");
    await terminal.press("2");
    await terminal.sees(
      "Nothing waits for you",
      () => /until they are paid/.test(claude.requests.at(-1).messages.at(-1).text),
    );

    await terminal.press("1", "/");
    await terminal.type("accounts quarter");
    await terminal.press("Enter", "Enter");
    await terminal.sees("✗ audit", "✗ The audit failed: The summary gives no figure");

    await terminal.press("q", "/", "C-u");
    await terminal.type("site");
    await terminal.press("Enter", "d");
    await terminal.sees("+<p>8 to 6</p>", "▸ 2 files that git ignores", lacks("build.log"));
    await terminal.press("x", "y");
    await terminal.sees(/~ index\.html +undone/, "x redo this file");
    assert.deepEqual([/9 to 5/.test(it.workspace.read("site/index.html")), it.workspace.has("site/news.html")], [
      true,
      true,
    ]);
    await terminal.press("G", "Enter", "G");
    await terminal.sees(/news\.html[^]*git ignores[^]*build\.log/, "+// built");
  },
);

Deno.test("a file is ignored by a nearer rule or by its folder, unless a rule lets it in", () => {
  using folder = tempFolder({ ".gitignore": "out/\n*.log\n", "app/.gitignore": "!keep.log\ntmp\n" });
  const ignored = ["out/deep/a.js", "a.log", "app/b.log", "app/tmp/c"];
  assert.deepEqual([...ignoredByGit(folder.path, [...ignored, "app/keep.log", "tmp", "outer.js"])], ignored);
});

Deno.test("the live view streams a worker's words, but not the JSON of a planner, an auditor or a healer", () => {
  const nodes = [{ id: "think", prompt: "Think", needs: [] }, { id: "act", tool: "shell", args: {}, needs: [] }];
  const entries = [
    { type: "run.started", run: "r", at: 0, request: { task: "Task", cwd: "/" } },
    { type: "plan.made", at: 0, origin: "planner", budget: 1, plan: { goal: "The goal", nodes } },
    { type: "audit.finished", at: 0, verdict: "fail", by: "a/b", findings: ["No total."] },
  ];
  const live = new LiveRun({}, { signal: new AbortController().signal });
  const watch = live.watch();
  watch.onStart(foldRun(entries), entries);
  for (const node of [undefined, "act"]) watch.onOutput({ node, source: "text", text: '{"json": 1}\n' });
  watch.onOutput({ node: "think", source: "text", text: "word\n".repeat(100) });
  const screen = live.draw({ width: 80, height: 50 }).map(textOf);
  assert.equal(screen.length, 50);
  watch.onOutput({ source: "text", text: '{"json": 2}\n' });
  assert.doesNotMatch(live.draw({ width: 80, height: 200 }).map(textOf).join("\n"), /json/);
  assert.deepEqual(live.takeSettled().map(textOf), [
    ...["Plan The goal", "  1. think Think", "  2. act shell "],
    ...["✗ The audit failed", "  - No total."],
  ]);
});

Deno.test("an edit's diff keeps the lines near a change, and shows both sides of a long one", () => {
  const texts = (old, replacement) => describeEdit({ path: "f", old, new: replacement }).map(({ text }) => text);
  const lines = (word) => Array.from({ length: 30 }, (_, index) => `${word}${index}\n`).join("");
  assert.deepEqual(texts(`a\n${lines("x")}b\n`, `A\n${lines("x")}`), [
    ...["- a", "+ A", "  x0", "  x1", "  …"],
    ...["  x28", "  x29", "- b"],
  ]);
  const long = texts(lines("old"), lines("new"));
  assert.deepEqual([long[0], long[10], long.at(-1)], ["- old0", "+ new0", "… 40 more lines"]);
  assert.deepEqual(describeEdit({ path: "f", content: "text" }), []);
});
