import assert from "node:assert/strict";
import { answerApproval } from "../../src/lifecycle/control.ts";
import { diffRun, undoRun } from "../../src/lifecycle/undo.ts";
import { nextStep } from "../../src/protocol/describe_entry.ts";
import { agentFolder, agentSite } from "../agents/fixture.ts";
import { testOn } from "../sandbox/fixture.ts";
import { call, eventually, shell, testWithShell, write } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess } from "../support/service.ts";
import { shell as byHand } from "../workspace/support.ts";

const BIG = "x".repeat(2000);
const CAPPED = { AGENTCORE_SNAPSHOTS_MAX_FILE_MB: "0.001" };
const paths = (list) => list.map(({ path }) => path);
const cardOf = (run) => run.waiting_for[0]?.card;
const prompt = (...tools) => [{ id: "work", prompt: "Work", tools }];

async function answer(site, run, decision) {
  await answerApproval(site.service, run.id, run.waiting_for[0].id, { decision });
  return await site.resume(run);
}

/** A model that plays the turns. One that is a function is what the user does while it thinks, and returns the turn. */
const thinking = (turns) => fakeOllama(() => (typeof turns[0] === "function" ? turns.shift()() : turns.shift()));

slow(testWithShell)(
  "a file with no copy stays as it is until a person allows the change, whatever the flags",
  async () => {
    using site = await inProcess({ files: { "film/a.mov": BIG, "b.mov": BIG }, env: CAPPED });
    const flags = { allow: ["shell", "write_file", "delete_file"] };
    const attempts = [
      ...["rm film/*.mov; true", "echo > film/a.mov", "mv film elsewhere"].map((command) => shell("n", command)),
      write("n", "film/a.mov", ""),
      { id: "n", tool: "delete_file", args: { path: "film/a.mov" } },
    ];
    let run;
    for (const node of attempts) {
      run = await site.start([node], flags);
      assert.deepEqual(
        [cardOf(run)?.kind, paths(cardOf(run).omitted)],
        ["no-copy", ["film/a.mov"]],
        JSON.stringify(node),
      );
      assert.equal(site.workspace.read("film/a.mov"), BIG);
    }
    assert.deepEqual((await answer(site, run, "approve")).files[0], { path: "film/a.mov", change: "deleted" });
  },
);

testWithShell("excluded files, and large ones that the run made, stay writable", async () => {
  const home = { "config.yaml": "snapshots: { exclude: [cache] }" };
  using site = await inProcess({ files: { "cache/big": BIG }, env: CAPPED, home });
  const run = await site.start([shell("a", "mv cache/big made"), shell("b", "rm made", { needs: ["a"] })]);
  assert.deepEqual([run.status, site.workspace.has("made")], ["done", false]);
});

testWithShell("undo leaves what a file without a copy was turned into", async () => {
  using site = await inProcess({ files: { "app.log": BIG, note: "a" }, env: CAPPED });
  const run = await answer(site, await site.start([shell("n", "echo b > note; gzip -f app.log")]), "approve");
  const { unrestorable } = await undoRun(site.service, run.id);
  assert.deepEqual(paths(unrestorable), ["app.log", "app.log.gz"]);
  assert.deepEqual([byHand(site.workspace.path, "zcat app.log.gz"), site.workspace.read("note")], [BIG, "a"]);
});

testWithShell("a hard link's twin is protected, and is restored where it belongs to a package", async () => {
  using site = await inProcess();
  byHand(site.user.path, `echo 1 | tee mine store; cd ${site.workspace.path}; mkdir node_modules`);
  Deno.linkSync(site.user.join("mine"), site.workspace.join("linked"));
  Deno.linkSync(site.user.join("store"), site.workspace.join("node_modules/index.js"));
  const run = await site.start([shell("n", "echo 2 >> node_modules/index.js; echo 2 >> linked")]);
  assert.deepEqual([paths(cardOf(run).omitted), site.user.read("mine")], [["linked"], "1\n"]);
  await undoRun(site.service, run.id);
  assert.deepEqual([site.user.read("store"), site.workspace.read("node_modules/index.js")], ["1\n", "1\n"]);
});

testWithShell("with git: write, undo brings back a branch whose commits were pruned", async () => {
  using site = await inProcess({ files: { a: "a" } });
  const git = (script) => byHand(site.workspace.path, script);
  git(`git init -qb main; git config user.name t; git config user.email t@localhost; git add .; git commit -qm one
    git checkout -qb draft; echo draft > a; git commit -qam two; git checkout -q main`);
  const destroy = "git branch -D draft && git reflog expire --expire=now --all && git gc -q --prune=now";
  const run = await site.start([shell("n", destroy)], { git: "write" });
  assert.deepEqual([run.status, run.files], ["done", [{ path: ".git", change: "modified" }]]);
  git("touch a; git status");
  await undoRun(site.service, run.id);
  assert.equal(git("git fsck; git show draft:a"), "draft\n");
});

Deno.test("what the user saves while the model thinks is theirs, and has a copy before the next call", async () => {
  const writing = (path) => call("write_file", { path, content: "run" });
  await using model = thinking([
    writing("both"),
    () => {
      for (const name of ["edited", "new", "overwritten", "both"]) site.workspace.write(name, "mine");
      return { calls: ["overwritten", "both"].map((path) => ({ name: "delete_file", args: { path } })) };
    },
    "Done",
  ]);
  using site = await inProcess({ files: { edited: "0", overwritten: "0" }, servers: [model] });
  const run = await site.start(prompt("write_file", "delete_file"), { audit: false, allow: ["delete_file"] });
  assert.deepEqual(paths(run.files), ["both", "overwritten"]);
  await undoRun(site.service, run.id);
  assert.deepEqual(["edited", "new", "overwritten", "both"].map(site.workspace.read), Array(4).fill("mine"));
});

Deno.test("single paths are shown, undone and brought back, apart from the rest", async () => {
  using site = await inProcess({ files: { a: "0", "d/b": "0", other: "0" } });
  const run = await site.start([write("a", "a", "1"), write("b", "d/b", "1")]);
  const undo = async (...paths) => [(await undoRun(site.service, run.id, { paths })).undone, ...contents()];
  const contents = () => ["a", "d/b"].map(site.workspace.read);
  const diff = await diffRun(site.service, run.id, { paths: ["./d/"] });
  assert.deepEqual([paths(diff.files), diff.patch.match(/^diff.*/gm)], [["d/b"], ["diff --git a/d/b b/d/b"]]);
  await assert.rejects(undo("a", "other"), /did not change "other"/);
  await assert.rejects(undo("../a"), /not in the run's workspace/);

  assert.deepEqual(await undo("d"), [true, "1", "0"]);
  assert.deepEqual(await undo(site.workspace.join("d/b")), [false, "1", "1"]);
  assert.deepEqual(await undo("a"), [true, "0", "1"]);
  assert.deepEqual(await undo(), [true, "0", "0"]);
  assert.deepEqual(await undo(), [false, "1", "1"]);
  await undo("a");
  site.workspace.write("a", "mine");
  assert.deepEqual(await undo(), [true, "mine", "0"]);
});

slow(testWithShell)("a command that ran out of time is not repeated by a resume, and the run offers undo", async () => {
  using site = await inProcess();
  const failed = await site.start([{
    id: "n",
    tool: "shell",
    args: { command: "echo >> log; sleep 60", timeout: 0.5 },
  }]);
  assert.match(nextStep(failed.view), /resume \w+, or get the files back with: agentcore undo/);
  const run = await site.resume(failed, { allow: ["shell"] });
  assert.equal(cardOf(run).kind, "unknown-outcome");
  assert.deepEqual([(await answer(site, run, "done")).status, site.workspace.read("log")], ["done", "\n"]);
});

Deno.test("a POST whose connection dropped is sent again only by a person's answer", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  let posts = 0;
  const serving = (async () => {
    for await (using connection of listener) posts += Math.sign(await connection.read(new Uint8Array(999)));
  })();
  using site = await inProcess();
  const host = `127.0.0.1:${listener.addr.port}`;
  const post = { id: "n", tool: "http_fetch", args: { url: `http://${host}/pay`, method: "POST", body: "1" } };
  const flags = { allow: ["http_fetch"], allowHost: [host] };
  const run = await site.resume(await site.start([post], { ...flags, network: [host] }), flags);
  assert.deepEqual([cardOf(run).kind, posts], ["unknown-outcome", 1]);
  await answer(site, run, "approve");
  assert.equal(posts, 2);
  listener.close();
  await serving;
});

testWithShell("after a refusal, a model's commands ask too", async () => {
  await using model = thinking([call("delete_file", { path: "a" }), call("shell", { command: "rm a" }), "Kept"]);
  using site = await inProcess({ files: { a: "a" }, servers: [model] });
  const person = site.person(() => ({ decision: "skip" }));
  await site.start(prompt("delete_file", "shell"), { audit: false, allow: ["shell"] }, person);
  assert.deepEqual([person.cards.map(({ tool }) => tool), site.workspace.has("a")], [["delete_file", "shell"], true]);
});

slow(testOn.bubblewrap)("what the user saves between two messages to a packaged agent is theirs", async () => {
  using site = await agentSite();
  using agent = agentFolder({ permissions: { filesystem: { workspace: "readwrite" } } });
  const writing = (name) => `open("/home/agent/workspace/${name}", "w").close()`;
  const run = await site.talk(agent, [writing("one"), () => (site.workspace.write("mine", "1"), writing("two"))]);
  assert.deepEqual(paths(run.files), ["one", "two"]);
});

slow(testWithShell)("what a background command writes between calls is the run's, and undo says so", async () => {
  const command = "while [ ! -e go ]; do sleep 0.05; done; rm old; sleep 60";
  await using model = thinking([call("shell", { command, background: true }), async () => {
    site.workspace.write("go", "");
    await eventually(() => !site.workspace.has("old"));
    return "Done";
  }]);
  using site = await inProcess({ files: { old: "kept" }, servers: [model] });
  const run = await site.start(prompt("shell"), { audit: false });
  const { unsure } = await undoRun(site.service, run.id);
  assert.deepEqual([site.workspace.read("old"), paths(unsure)], ["kept", ["go", "old"]]);
});

testWithShell(
  "a twin is restored also if the run moves, replaces or removes the link that it wrote through",
  async () => {
    using site = await inProcess({ files: { "node_modules/other": "" } });
    const names = ["moved", "removed", "later", "replaced", "untouched"];
    for (const name of names) {
      site.user.write(name, "1\n");
      Deno.linkSync(site.user.join(name), site.workspace.join("node_modules", name));
    }
    const run = await site.start([
      shell("a", "cd node_modules; echo 2 | tee -a moved removed later replaced; mv moved ..; rm removed untouched"),
      shell("b", "cd node_modules; rm later; sed -i s/1/3/ replaced", { needs: ["a"] }),
    ]);
    assert.deepEqual(["moved", "node_modules/replaced"].map(site.workspace.read), ["1\n2\n", "3\n2\n"]);
    await undoRun(site.service, run.id);
    for (const name of names) {
      assert.deepEqual([site.user.read(name), site.workspace.read(`node_modules/${name}`)], ["1\n", "1\n"], name);
    }
    await undoRun(site.service, run.id);
    assert.equal(site.workspace.read("moved"), "1\n2\n");
  },
);

slow(testWithShell)(
  "a file with no copy that appears beside a background command is safe from it, and from the next",
  async () => {
    const command = "while [ ! -e go ]; do sleep 0.05; done; rm film.mov";
    await using model = thinking([call("shell", { command, background: true }), () => {
      site.workspace.write("film.mov", BIG);
      return call("shell", { command: "touch go; sleep 0.3; rm film.mov" });
    }]);
    using site = await inProcess({ env: CAPPED, servers: [model] });
    const run = await site.start(prompt("shell"), { audit: false });
    assert.deepEqual([site.workspace.read("film.mov"), cardOf(run).kind], [BIG, "no-copy"]);
  },
);

for (const [layout, prepare] of Object.entries({ subfolder: "mkdir sub", "work tree": "git worktree add -q ../sub" })) {
  testWithShell(`with git: write, undo restores the history that lies outside a ${layout}`, async () => {
    using site = await inProcess({ files: { "repo/a": "a" } });
    const git = (script) => byHand(site.workspace.join("repo"), script);
    git(`git init -qb main; git config user.name t; git config user.email t@localhost; git add .; git commit -qm one
      git checkout -qb draft; echo draft > a; git commit -qam two; git checkout -q main; ${prepare}`);
    const folder = layout === "subfolder" ? "repo/sub" : "sub";
    const destroy =
      "echo 1 > new; git branch -D draft && git reflog expire --expire=now --all && git gc -q --prune=now";
    const run = await site.start([shell("n", destroy)], { git: "write", workspace: site.workspace.join(folder) });
    assert.deepEqual([run.status, paths(run.files)], ["done", [".git", "new"]]);

    site.workspace.write(`${folder}/new`, "mine");
    await assert.rejects(undoRun(site.service, run.id), /"new"/);
    assert.equal(git("git branch --list draft"), "");
    await undoRun(site.service, run.id, { force: true });
    assert.equal(git("git fsck; git show draft:a"), "draft\n");
    await undoRun(site.service, run.id);
    assert.deepEqual([git("git fsck --no-dangling; git branch --list draft"), site.workspace.read(`${folder}/new`)], [
      "",
      "mine",
    ]);
  });
}
