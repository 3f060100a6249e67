import assert from "node:assert/strict";
import { asUser, GIT } from "./as_user.ts";
import { openFixture, testOn } from "./fixture.ts";

const FILES = {
  "main/pkg/a": "1",
  "main/other/b": "1",
  "main/.gitignore": ".env\n",
  "user/.gitconfig": "[user]\n name = Me\n email = me@example.com\n",
};
const LAYOUTS = {
  "a subfolder": { workspace: "main/pkg", script: "" },
  "a linked work tree": { workspace: "tree", script: "git worktree add -q ../tree", file: "pkg/a" },
  "a subfolder of a submodule": {
    workspace: "super/sub/pkg",
    script: `${GIT} init -q ../super; cd ../super; git -c protocol.file.allow=always submodule -q add ../main sub`,
  },
};

for (const [backend, test] of Object.entries(testOn).filter(([name]) => name !== "deno")) {
  for (const [name, { workspace, script, file = "a" }] of Object.entries(LAYOUTS)) {
    test(`${backend}: in ${name}, git reads, and with the grant commits only what changed`, async () => {
      await using box = await openFixture(backend, FILES, (root) => {
        const untracked = "echo secret >.env; echo secret >other/notes";
        asUser(root, `${GIT} init -q; git add .; git commit -qm first; ${untracked}; ${script || ":"}`, "main");
        return { workspace: root.join(workspace), userEnvironment: true };
      });
      const looked = await box.shell(`echo 2 >${file}; git status --porcelain; git log --format=%s`);
      assert.equal(looked.stdout, " M pkg/a\nfirst\n", looked.stderr);
      assert.equal((await box.shell(`cat ${box.root.join("main")}/{.env,other/notes}`)).stdout, "");
      const refused = await box.shell("git commit -am second");
      assert.match(await box.sandbox.explain(refused.stderr), /git: write/);

      box.sandbox.allowGit(true);
      assert.equal((await box.shell("git add -A && git commit -qam second")).stderr, "");
      assert.equal(asUser(box.root, "git show --name-status --format=%an", workspace), "Me\n\nM\tpkg/a\n");
      for (const attempt of ["git config core.pager x", 'touch "$(git rev-parse --git-path hooks)/pre-commit"']) {
        assert.notEqual((await box.shell(attempt)).code, 0, attempt);
      }
      assert.notEqual((await box.shell(`touch ${box.root.join("main/other/b")}`)).code, 0);
    });
  }

  test(`${backend}: the workspace's .venv and the time zone are used`, async () => {
    await using box = await openFixture(backend, {}, { userEnvironment: true, hostEnv: { TZ: "JST-9" } });
    await box.shell(`python3 -m venv --without-pip .venv && cd .venv/lib/*/site-packages && echo 'n = 7' >mine.py`);
    assert.equal((await box.shell("python -c 'import mine; print(mine.n)'; date +%z")).stdout, "7\n+0900\n");
    assert.equal((await box.python("import mine; print(mine.n)")).stdout, "7\n");
  });
}

testOn.bubblewrap("a .git file that names another repository does not open it", async () => {
  await using box = await openFixture("bubblewrap", FILES, (root) => {
    asUser(root, `${GIT} init -q`, "main");
    root.write("work/.git", `gitdir: ${root.join("main/.git")}\n`);
    return { userEnvironment: true };
  });
  assert.equal((await box.shell(`cat ${box.root.join("main/.git/HEAD")}`)).stdout, "");
});
