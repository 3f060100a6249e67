import assert from "node:assert/strict";
import { openFixture, testOn } from "./fixture.ts";

for (const [backend, test] of Object.entries(testOn)) {
  test(`${backend}: a restricted path is kept or hidden, with its reason, until that is lifted`, async () => {
    await using box = await openFixture(backend, {
      "work/a/b/film": "film",
      "work/.env": "secret",
      "work/keys/k": "key",
    });
    const at = (name) => `${Deno.realPathSync(box.policy.workspace)}/${name}`;
    box.sandbox.restrict("undo", [{ path: at("a/b/film"), access: "read", reason: "it has no copy." }]);
    box.sandbox.restrict(
      "keys",
      [".env", "keys", "absent"].map((name) => ({ path: at(name), access: "hidden", reason: "a key." })),
    );
    const { stdout, stderr } = await box.typescript(`for (const attempt of [
      () => Deno.writeTextFileSync("a/b/film", "x"), () => Deno.removeSync("a/b/film"),
      () => Deno.renameSync("a/b/film", "f"), () => Deno.renameSync("a/b", "c"), () => Deno.renameSync("a", "c"),
      () => Deno.readTextFileSync("keys/k"), () => Deno.renameSync(".env", "e"), () => Deno.readTextFileSync(".env"),
    ]) try { attempt(); console.log("allowed", String(attempt)); } catch (error) { console.error(error.message); }
    console.log(Deno.readTextFileSync("a/b/film"));`);
    assert.equal(stdout, "film\n");
    const hints = await Promise.all(stderr.trim().split("\n").map((line) => box.sandbox.explain(line)));
    for (const hint of hints.slice(0, 5)) assert.match(hint, /a\/b\/film: it has no copy/);
    for (const hint of hints.slice(5)) assert.match(hint, /: a key/);

    box.sandbox.restrict("undo", []);
    assert.equal((await box.typescript(`Deno.removeSync("a/b/film")`)).code, 0);
  });
}

testOn.bubblewrap(
  "thousands of read-only files are protected by their folder, and the rest stays writable",
  async () => {
    const names = Array.from({ length: 1000 }, (_, index) => `work/deps/${index % 50}/${index}`);
    await using box = await openFixture("bubblewrap", Object.fromEntries(names.map((name) => [name, ""])));
    box.sandbox.restrict(
      "undo",
      names.map((name) => ({ path: box.root.join(name), access: "read", reason: "no copy." })),
    );
    assert.equal((await box.shell("rm -rf deps; touch new && find deps -type f | wc -l")).stdout, "1000\n");
  },
);

testOn.bubblewrap("git can be allowed between two commands", async () => {
  await using box = await openFixture("bubblewrap", { "work/.git/HEAD": "" });
  assert.equal((await box.shell("touch .git/index")).code, 1);
  box.sandbox.allowGit(true);
  assert.equal((await box.shell("touch .git/index")).code, 0);
});

testOn.bubblewrap("a file is hidden in a workspace that is shown elsewhere", async () => {
  await using box = await openFixture("bubblewrap", { "work/.env": "secret", "work/a": "a" }, {
    workspaceAt: "/home/w",
  });
  box.sandbox.restrict("keys", [{ path: box.root.join("work/.env"), access: "hidden", reason: "a key." }]);
  assert.equal((await box.shell("cat a .env")).stdout, "a");
});
