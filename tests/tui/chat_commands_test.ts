import assert from "node:assert/strict";
import { TypedPaths } from "../../src/cli/chat/paths.ts";
import { suggest } from "../../src/cli/chat/suggest.ts";
import { commandIn } from "../../src/protocol/chat_line.ts";
import { Editor } from "../../tui/widgets/editor.ts";
import { dispatch } from "../../tui/widgets/keys.ts";
import { Menu } from "../../tui/widgets/menu.ts";
import { call, installation } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { lacks, openTerminal, testInTerminal } from "../support/tmux.ts";
import { nightInstallation, nightModel } from "./night.ts";

const said = (request) => request.messages.map(({ text }) => text).join("\n");
const chat = (it, lines) => it.start(["chat", "--no-audit", "--yes"], { stdin: lines.join("\n") }).finished;

Deno.test("no command starts a run, known or not, and neither does a mistyped @path", async () => {
  await using claude = fakeAnthropic([]);
  const skill = "---\nname: tidy\ndescription: Tidies a folder\n---\nTidy up.\n";
  using it = installation({ servers: [claude], files: { ".agents/skills/tidy/SKILL.md": skill } });
  const lines = ["/help", "/diff", "/undo", "/cost", "/model", "/model nonsense", "/compact", "/skills", "/cots"];
  const { out, err, code } = await chat(it, [...lines, "/new now", "Sum @sales.cvs", "/EXIT", "never read"]);
  for (const shown of ["/undo [PATH...]", "has cost $0.00", "anthropic/claude", "Tidies a folder"]) {
    assert.ok(out.includes(shown), `${shown} in ${out}`);
  }
  assert.match(
    err,
    /no changes[^]*not a model[^]*nothing to summarise[^]*"\/cost"\?[^]*takes nothing[^]*no file sales/,
  );
  assert.deepEqual({ code, requests: claude.requests, runs: [...await it.json("runs")] }, {
    code: 2,
    requests: [],
    runs: [],
  });
});

slow()("a chat's commands undo task by task, change the model and compact, and @path attaches", async () => {
  const write = (path) => call("write_file", { path, content: `in ${path}\n` });
  const turns = [write("a.txt"), "Wrote a.", write("b c.txt"), "Wrote b.", "Just talk.", "THE GIST", "Fine.", "Bye."];
  await using claude = fakeAnthropic(turns);
  using it = installation({ servers: [claude], files: { "my notes.md": "the word is PELICAN" } });
  const { out, err, code } = await chat(it, [
    ...["Write a, from @my\\ notes.md.", "Write b", "/model anthropic/claude-opus-5-6", "Talk", "/diff"],
    ...['/undo "b c.txt"', "/undo", "/undo", "/compact", "Go on", "And on", "/cost"],
  ]);
  assert.equal(code, 0, err);
  assert.match(said(claude.requests[0]), /PELICAN/);
  assert.notEqual(claude.requests[3].model, "claude-opus-5-6");
  assert.equal(claude.requests[4].model, "claude-opus-5-6");
  assert.match(out, /\+in b c\.txt\n- b c\.txt\nUndone[^]*- a\.txt\nUndone[^]*5 tasks, 10 model calls/);
  assert.match(err, /left no changes to files/);
  assert.deepEqual([it.workspace.has("a.txt"), it.workspace.has("b c.txt")], [false, false]);
  for (const request of claude.requests.slice(6)) {
    assert.match(said(request), /Write a[^]*THE GIST[^]*Go on/);
    assert.doesNotMatch(said(request), /Wrote a\./);
  }
});

Deno.test("only a word that names a file is attached, and only a first word with one slash is a command", () => {
  using folder = tempFolder({ "a.txt": "", "my dir/b.md": "", ".env": "" });
  const paths = new TypedPaths(folder.path, folder.join("my dir"));
  const [a, b] = [folder.join("a.txt"), folder.join("my dir/b.md")];
  assert.deepEqual(paths.attachedBy('Is @a.txt, or (@"my dir/b.md") like @~/b.md? See @a.txt\'s end'), [a, b]);
  for (const text of ["mail me@a.txt", "ask @team about @types/node", "\\@gone.txt", "Why?\n@app.route"]) {
    assert.deepEqual(paths.attachedBy(text), []);
  }
  for (const task of ["/etc/hosts is wrong", "/* why */", "// why"]) assert.equal(commandIn(task), undefined);

  const texts = (typed) => suggest(typed, paths, ["ollama/x"]).map(({ text }) => text);
  assert.deepEqual(texts("/co"), ["/cost", "/compact"]);
  assert.deepEqual(texts("see @"), ["see @a.txt", "see @my\\ dir/"]);
  assert.deepEqual(texts("/undo my\\ dir/"), ["/undo my\\ dir/b.md"]);
  assert.deepEqual(texts("/model oll"), ["/model ollama/x"]);

  const takesEnter = (typed) =>
    dispatch(new Menu(new Editor(typed), (text) => suggest(text, paths, ["ollama/x"])).bindings(), { name: "enter" });
  const typed = ["/", "/un", "see @a", "/undo", "/model ", "see @a.txt", "/diff my\\ dir", "/diff my\\ dir/"];
  assert.deepEqual(typed.filter(takesEnter), ["/", "/un", "see @a"]);
});

slow(testInTerminal)("a chat completes paths and commands, and keeps its calls, with an edit as a diff", async () => {
  await using claude = nightModel();
  using it = nightInstallation(claude);
  await using terminal = await openTerminal(it);
  await terminal.run("agentcore chat --workspace shop --model anthropic/claude-sonnet-5-6");
  await terminal.sees("What shall I do?");
  await terminal.type("Count the quantity in the cart's total @c");
  await terminal.sees("› cart.js");
  await terminal.press("Tab", "Enter");
  await terminal.sees("y allow", "│+   for (const item of items) sum += item.price * item.quantity;");
  await terminal.press("y");
  await terminal.sees("audit pass", "What shall I do?");
  // How far the screen has scrolled depends on how tall the live area grew.
  await terminal.looksLike("chat_transcript", "● edit_file");
  const kept = await terminal.screen("-e", "-S", "-");
  // deno-lint-ignore no-control-regex
  assert.match(kept, /\x1b\[31m- .*item\.price;[^]*\x1b\[32m\+ .*item\.quantity;/);
  assert.match(kept, /read_file[^]*2 more lines[^]*edit_file/);
  assert.doesNotMatch(kept, /verdict|Type to steer/);

  await terminal.type("/");
  await terminal.sees("/skills", "tab complete");
  await terminal.type("un");
  await terminal.sees(lacks("/skills"));
  await terminal.press("Enter", "Enter");
  await terminal.sees("Undone.");
  assert.doesNotMatch(it.workspace.read("shop/cart.js"), /quantity/);
});

Deno.test("another agent's name for a command gets ours", async () => {
  using it = installation();
  assert.match((await chat(it, ["/clear", "/quit"])).err, /Did you mean "\/new"[^]*Did you mean "\/exit"/);
});
