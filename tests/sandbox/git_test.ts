import assert from "node:assert/strict";
import { slow } from "../support/needs.ts";
import { asUser, GIT } from "./as_user.ts";
import { openFixture, testOn } from "./fixture.ts";

const withRepository = (changes) => (root) => {
  asUser(root, `${GIT} init -q; git add .; ${GIT} commit -qm first`);
  return changes;
};

for (const [backend, test] of Object.entries(testOn)) {
  test(`${backend}: a repository that a command makes without the grant is set aside`, async () => {
    await using box = await openFixture(backend);
    const { stderr } = await box.typescript(`for (const folder of [".git", "a/b/.git"]) {
      Deno.mkdirSync(folder, { recursive: true });
      Deno.writeTextFileSync(folder + "/config", "[core]\\n\\tfsmonitor = x\\n");
    }
    Deno.chmodSync("a/b", 0o555);`);
    assert.match(stderr, /renamed \.git to \.git\.blocked: .*git: write/);
    assert.deepEqual([".git", "a/b/.git", "a/b/.git.blocked/config"].map((name) => box.root.has(`work/${name}`)), [
      false,
      false,
      true,
    ]);
  });

  test(`${backend}: a repository that the user makes between commands is kept, and guarded`, async () => {
    await using box = await openFixture(backend);
    await box.typescript("1");
    box.root.write("work/later/.git/config", "mine");
    assert.equal((await box.typescript(`Deno.writeTextFileSync("later/.git/config", "x")`)).code, 1);
    assert.equal(box.root.read("work/later/.git/config"), "mine");
  });

  if (backend === "deno") continue;

  test(`${backend}: git can look but not commit without the grant`, async () => {
    await using box = await openFixture(backend, { "work/a": "1" }, withRepository({}));
    assert.equal((await box.shell("echo 2 > a; git status --short; git log --format=%s")).stdout, " M a\nfirst\n");
    const { code, stderr } = await box.shell(`${GIT} commit -am second`);
    assert.notEqual(code, 0);
    assert.match(await box.sandbox.explain(stderr), /\.git\/index\.lock.*git: write/);
  });

  test(`${backend}: with the grant git commits, yet its hooks and config stay as they were`, async () => {
    const files = {
      "work/a": "1",
      "user/.gitconfig": "[user]\n name = Me\n email = me@example.com\n[http]\n extraHeader = token\n",
    };
    await using box = await openFixture(backend, files, withRepository({ git: true }));
    const commit = await box.shell(
      "echo 2 > a; git commit -qam second; git log -1 --format=%ae; git config http.extraHeader",
    );
    assert.equal(commit.stdout, "me@example.com\n");
    // The user's git replaces the config file, and with it whatever was mounted there.
    asUser(box.root, "git config user.name Me");
    const config = box.root.read("work/.git/config");
    for (
      const script of [
        "git config core.pager x",
        "echo x >> .git/config",
        "echo > .git/hooks/pre-commit",
        "mv .git/hooks .git/h",
        "mv .git g",
      ]
    ) {
      assert.notEqual((await box.shell(script)).code, 0, script);
    }
    const { stderr } = await box.shell("echo ../elsewhere > .git/commondir; echo x > .git/config.worktree");
    assert.match(stderr, /renamed \.git\/config\.worktree.*renamed \.git\/commondir/s);
    assert.equal(box.root.read("work/.git/config"), config);
    assert.equal(asUser(box.root, "git log --format=%s"), "second\nfirst\n");
  });

  test(`${backend}: with the grant a new repository stays, without anything for git to run`, async () => {
    await using box = await openFixture(backend, {}, { git: true });
    assert.equal((await box.shell(`${GIT} init -q plain; git -C plain config user.name Me`)).stderr, "");
    await box.shell(`${GIT} init -q armed; cd armed; git config core.fsmonitor 'touch ran'
      printf '#!/bin/sh\\ntouch ran' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`);
    asUser(box.root, `cd armed; git status; ${GIT} commit --allow-empty -m x`);
    assert.equal(box.root.has("work/armed/ran"), false);
    assert.equal(asUser(box.root, "git -C plain config user.name"), "Me\n");
  });
}

testOn.bubblewrap("a .git that is a link shows nothing outside, and its replacement is set aside", async () => {
  await using box = await openFixture("bubblewrap", { "outside/config": "secret", "work/a": "" });
  Deno.symlinkSync(box.root.join("outside"), box.root.join("work/.git"));
  assert.equal((await box.shell("cat .git/config")).stdout, "");
  assert.ok(box.root.has("work/.git"));
  await box.shell("rm .git; mkdir mine; ln -s mine .git");
  assert.equal(box.root.has("work/.git"), false);
});

slow(testOn.bubblewrap)("a flood of folders does not unguard a nested repository", async () => {
  await using box = await openFixture("bubblewrap", { "work/a/b/.git/config": "mine" });
  await box.shell("mkdir $(seq 2100)");
  assert.equal((await box.shell("echo x > a/b/.git/config")).code, 1);
  assert.match((await box.shell("mkdir -p a/b/c/d; echo x > a/b/c/d/.envrc")).stderr, /renamed a.b.c.d..envrc/);
});
