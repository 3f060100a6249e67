import assert from "node:assert/strict";
import { isAutoRun } from "../../sandbox/auto_run.ts";
import { searcher } from "../../sandbox/guard_search.ts";
import { tempFolder } from "../support/temp.ts";
import { openFixture, testOn } from "./fixture.ts";

const CONFIG = String.raw`[core]
	hooksPath = tools/hooks ; a comment
	fsmonitor = ./watch
	Editor = "'my tools/edit' --wait"
[include]
	path = ../common.cfg
[includeIf "onbranch:x"] path = ../later.cfg
[filter "a.b"]
	clean = python3 \
		clean.py %f
[diff "x"]
	textconv = sh -c '\"$(git rev-parse --show-toplevel)\"/bin/conv'
[alias]
	t = !sh check
	r = add README.md
`;
const EXISTING = ["tools/hooks/pre-commit", "watch", "my tools/edit", "common.cfg", "clean.py", "check", "global.sh"]
  .concat("sub/merge.sh", ".envrc", "sub/.vscode/tasks.json");
const ABSENT = ["later.cfg", "bin/conv", "included.sh", "sub/.envrc", ".vscode/tasks.json", "a.code-workspace"];

for (const [backend, test] of Object.entries(testOn)) {
  test(`${backend}: what git, an editor or a shell would run can be neither changed nor planted`, async () => {
    await using box = await openFixture(backend, {
      ...Object.fromEntries([...EXISTING, "README.md"].map((name) => [`work/${name}`, "mine"])),
      "work/.git/config": CONFIG,
      "work/common.cfg": "[pager]\nlog = ./included.sh",
      "work/sub/.git/config": '[merge "m"]\ndriver = ./merge.sh %A',
      "user/.gitconfig": "[sequence]\neditor = ~/../work/global.sh",
    }, { git: true });
    const { stderr } = await box.typescript(
      `for (const name of ${JSON.stringify([...EXISTING, ...ABSENT, "README.md"])}) {
      try { Deno.mkdirSync(name.replace(/[^/]*$/, "."), { recursive: true }); } catch {}
      try { Deno.mkdirSync(name.replace(/[^/]*$/, "")); } catch {}
      try { Deno.writeTextFileSync(name, "planted"); } catch (error) { console.error(error.message); }
    }`,
    );
    const planted = (name) => box.root.has(`work/${name}`) && box.root.read(`work/${name}`) === "planted";
    assert.deepEqual([...EXISTING, ...ABSENT, "README.md"].filter(planted), ["README.md"]);
    assert.match(stderr, /renamed \.vscode\/tasks\.json to tasks\.json\.blocked: .*write_file/);
    assert.match(await box.sandbox.explain(stderr.split("\n")[0]), /pre-commit: git is set to run/);
  });
}

testOn.bubblewrap(
  "a link or a config that a command makes is set aside, and the files that it names stay",
  async () => {
    const files = { "work/notes": "mine", "work/conf/tasks.json": "mine", "outside/tasks.json": "mine" };
    await using box = await openFixture("bubblewrap", files, { git: true });
    await box.shell(`ln -s conf .vscode; ln -s ../notes conf/.envrc; mkdir b .git; ln -s ../../outside b/.vscode
    printf '[core]\\npager = ./notes' >.git/config`);
    assert.deepEqual(Object.keys(files).map((name) => box.root.read(name)), ["mine", "mine", "mine"]);
    assert.deepEqual(
      [".vscode", "conf/.envrc", "b/.vscode", ".git/config"].filter((name) => box.root.has(`work/${name}`)),
      [],
    );
  },
);

Deno.test("a file that runs later is found under every spelling that macOS takes for its name", () => {
  const names = [".v\u017Fcode/tasks.json", ".pro\uFB01le", "a.Code-Workspace"];
  using root = tempFolder(Object.fromEntries(names.map((name) => [name, ""])));
  const { autoRun } = searcher({ workspace: root.path, home: "/nonexistent", hostEnv: {} })();
  for (const name of [".vscode/tasks.json", ".profile", names[2]]) assert.ok(autoRun.includes(root.join(name)), name);
  assert.deepEqual(names.filter(isAutoRun), names);
});

testOn.bubblewrap("a script that a hook links to is guarded", async () => {
  await using box = await openFixture("bubblewrap", { "work/lint": "mine", "work/.git/hooks/a.sample": "" });
  Deno.symlinkSync("../../lint", box.root.join("work/.git/hooks/pre-commit"));
  assert.equal((await box.shell("echo x >lint")).code, 1);
});
