import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { answerApproval } from "../../src/lifecycle/control.ts";
import { TextPage } from "../../src/tools/files/page.ts";
import { call, write } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { PNG } from "../support/media.ts";
import { slow } from "../support/needs.ts";
import { inProcess, lastText } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const DIRECT = { mode: "direct", audit: false };
const lines = (count) => Array.from({ length: count }, (_, n) => `this is line number ${n + 1} of the file\n`).join("");
const read = (path, more) => call("read_file", { path, ...more });
const put = (path, content = "new\n", more = {}) => call("write_file", { path, content, ...more });
const edit = (path, old, text, more) => call("edit_file", { path, old, new: text, ...more });

/** Plays the turns, each a reply or a function of the workspace, and gives what the model was told after each. */
async function play(files, turns, { flags, fake = fakeAnthropic } = {}) {
  const left = [...turns, "Done."];
  await using model = fake(() => typeof left[0] === "function" ? left.shift()(site.workspace) : left.shift());
  using site = await inProcess({ servers: [model], files });
  const run = await site.start("Do the work", { ...DIRECT, ...flags });
  assert.equal(run.status, "done", run.error);
  const entries = [...Deno.readDirSync(site.workspace.path)].filter(({ isFile }) => isFile);
  const after = entries.map(({ name }) => [name, Buffer.from(Deno.readFileSync(site.workspace.join(name)))]);
  return { told: model.requests.slice(1).map(lastText), files: Object.fromEntries(after), requests: model.requests };
}

Deno.test("a 700-line file is read whole, and a part says which lines it is", async () => {
  const { told } = await play({ "a.txt": lines(700), "big.txt": lines(9000) }, [
    read("a.txt"),
    read("a.txt", { start_line: 699 }),
    read("big.txt"),
  ]);
  assert.equal(told[0], lines(700));
  assert.match(told[1], /^this is line number 699 .*\n.*\n\[Lines 699-700 of 700\.\]$/);
  const [, last, next] = /\[Lines 1-(\d+) of 9000\. No more fit\. Read on with start_line (\d+)\.\]$/.exec(told[2]);
  assert.ok(told[2].startsWith(`${lines(Number(last))}[`));
  assert.equal(Number(next), Number(last) + 1);
});

Deno.test("pages join up to the whole text however it is cut into pieces, and a huge line is not claimed", () => {
  const text = `${lines(60)}\n\nno line end`;
  for (const size of [1, 7, 500, 9999]) {
    let joined = "";
    for (let first = 1, total = 1; first <= total;) {
      const page = new TextPage(first, Infinity, 600);
      for (let at = 0; at < text.length; at += size) page.add(text.slice(at, at + size));
      joined += page.finish(false);
      [first, total] = [page.last + 1, page.total];
    }
    assert.equal(joined, text);
  }
  const page = new TextPage(1, Infinity, 600);
  page.add(`${"word ".repeat(1000)}\nnext\n`);
  assert.match(page.finish(true), /\[Line 1 of 2 is too long.*start_line 2\.\]$/);
  assert.equal(page.last, 0);
});

Deno.test("a model cannot replace a file that it has not read, saw in part, or that has changed", async () => {
  const files = { "unread.txt": "mine\n", "part.txt": lines(30), "stale.txt": "one\n", "same.txt": "mine\n" };
  const { told, files: after } = await play(files, [
    put("unread.txt"),
    read("part.txt", { end_line: 10 }),
    put("part.txt"),
    read("stale.txt"),
    (workspace) => (workspace.write("stale.txt", "one\ntwo\n"), put("stale.txt")),
    edit("stale.txt", "one", "1"),
    put("stale.txt", "newer\n"),
    { calls: [...read("same.txt").calls, ...put("same.txt").calls] },
  ]);
  assert.match(told[0], /you have not read it/);
  assert.match(told[2], /only a part of it.*line 11/);
  assert.match(told[4], /has changed since you read it/);
  assert.match(told[6], /not seen all of it as it is now/);
  assert.deepEqual(Object.keys(files).map((name) => String(after[name])), ["mine\n", lines(30), "1\ntwo\n", "mine\n"]);
});

Deno.test("a read that a setting cuts short does not count as whole", async () => {
  const { files } = await play({ "a.txt": lines(30) }, [read("a.txt"), put("a.txt")], { flags: { summaryLines: 6 } });
  assert.equal(String(files["a.txt"]), lines(30));
});

Deno.test("a model can replace what it read in pieces, wrote, or edited after reading", async () => {
  const { files } = await play({ "a.txt": lines(30), "empty.txt": "" }, [
    read("a.txt", { start_line: 11 }),
    read("./a.txt", { end_line: 10 }),
    edit("a.txt", "number 3 ", "three "),
    put("a.txt", "first\n"),
    put("a.txt", "second\n"),
    put("empty.txt"),
  ]);
  assert.deepEqual([String(files["a.txt"]), String(files["empty.txt"])], ["second\n", "new\n"]);
});

Deno.test("what a model saw holds after a resume, and a user's own plan is not bound by it", async () => {
  const both = { calls: [...put("a.txt").calls, ...put("b.txt").calls] };
  await using model = fakeAnthropic([read("a.txt"), read("b.txt"), both, "Done."]);
  using site = await inProcess({ servers: [model], files: { "a.txt": "a", "b.txt": "b" } });
  const parked = await site.start("Do the work", { ...DIRECT, yes: false });
  site.workspace.write("b.txt", "typed meanwhile");
  await answerApproval(site.service, parked.id, [...parked.view.approvals.keys()][0], { decision: "approve" });
  await site.resume(parked);
  assert.deepEqual([site.workspace.read("a.txt"), site.workspace.read("b.txt")], ["new\n", "typed meanwhile"]);
  await site.start([write("w", "b.txt", "planned")]);
  assert.equal(site.workspace.read("b.txt"), "planned");
});

Deno.test("a file in another encoding is read with it, and written back in it", async () => {
  const latin = (text) => Buffer.from(text, "latin1");
  const japanese = Buffer.from("93fa967b0a", "hex");
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  const given = { "a.csv": latin("Müller;5\x80\r\n"), "j.txt": japanese, "u.txt": utf16("x"), "8.txt": "é" };
  const { told, files } = await play(given, [
    read("a.csv"),
    edit("a.csv", "5", "6"),
    read("a.csv", { encoding: "windows-1252" }),
    edit("a.csv", "Müller", "Ōta"),
    edit("a.csv", "Müller", "Größe"),
    read("j.txt", { encoding: "shift_jis" }),
    put("j.txt", "本日\n"),
    read("u.txt"),
    put("u.txt", "ü"),
    read("8.txt", { encoding: "latin1" }),
    read("j.txt", { encoding: "klingon" }),
  ]);
  assert.match(told[0], /not UTF-8 text\. Give its `encoding`/);
  assert.match(told[1], /not UTF-8 text/);
  assert.equal(told[2], "Müller;5€\r\n");
  assert.match(told[3], /windows-1252, which has no "Ō"/);
  assert.equal(told[9], "é");
  assert.match(told[10], /no encoding "klingon"/);
  assert.deepEqual(files["a.csv"], latin("Größe;5\x80\r\n"));
  assert.deepEqual([files["j.txt"], files["u.txt"]], [Buffer.from("967b93fa0a", "hex"), utf16("ü")]);
});

Deno.test("edit_file with `all` replaces every match, each with its own line's end", async () => {
  const { told, files } = await play({ "a.txt": "aaa $\r\nb aa\n" }, [edit("a.txt", "aa", "$&\n", { all: true })]);
  assert.equal(told[0], "Edited a.txt in 2 places, from line 1");
  assert.equal(String(files["a.txt"]), "$&\r\na $\r\nb $&\n\n");
});

Deno.test("a name that only looks the same is found for reading, and spelt out otherwise", async () => {
  const given = { "at 9.41\u202fAM.txt": "shot", "Jo\u2019s/cafe\u0301.txt": "menu", "a\u00a0b": "1", "a\u2009b": "2" };
  const { told } = await play(given, [
    read("at 9.41 AM.txt"),
    read("Jo's/caf\u00e9.txt"),
    read("a b"),
    put("at 9.41 AM.txt"),
    call("list_files", {}),
  ]);
  assert.deepEqual(told.slice(0, 2), ["shot", "menu"]);
  assert.match(told[2], /a\\u00a0b.*a\\u2009b|a\\u2009b.*a\\u00a0b/);
  for (const text of told.slice(3)) assert.ok(text.includes('"at 9.41\\u202fAM.txt"'), text);
});

Deno.test("a picture is shown to a model that can see, and another is told what to use", async () => {
  const seeing = await play({ "a.png": PNG }, [read("a.png")]);
  const [result] = seeing.requests[1].body.messages.at(-1).content;
  assert.equal(result.content.find(({ type }) => type === "image").source.media_type, "image/png");
  const blind = await play({ "a.png": PNG }, [read("a.png")], { fake: fakeOllama });
  assert.match(blind.told[0], /you cannot see pictures.*describe_image/);
});

slow()("a write that is killed leaves no temporary file, wherever the draft had to go", async () => {
  const draft = join(import.meta.dirname, "../../src/tools/files/draft.ts");
  for (const hasTemp of [true, false]) {
    using workspace = tempFolder();
    using temp = tempFolder();
    const code = `import { withDraft } from ${JSON.stringify(draft)};
      await withDraft(${JSON.stringify(workspace.path)}, async (path) => {
        await Deno.writeTextFile(path, "half");
        console.log(path);
        Deno.kill(Deno.pid, "SIGKILL");
      });`;
    const env = { TMPDIR: hasTemp ? temp.path : temp.join("missing") };
    const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["eval", code], env }).output();
    assert.ok(String(Buffer.from(stdout)).startsWith(hasTemp ? temp.path : workspace.path));
    const names = () => [...Deno.readDirSync(workspace.path)];
    for (let tries = 0; names().length > 0 && tries < 500; tries++) await new Promise((done) => setTimeout(done, 20));
    assert.deepEqual(names(), []);
  }
});
