import assert from "node:assert/strict";
import { withoutCacheDiffs } from "../../src/cli/tool_caches.ts";
import { installation, write } from "../support/agentcore.ts";

Deno.test("a tool's cache is one line among the changed files, and only a diff for reading leaves it out", async () => {
  using it = installation();
  const paths = ["app/.pytest_cache/README.md", "app/.pytest_cache/v/nodeids", "my.pytest_cache/fix.py"];
  const plan = it.plan(paths.map((path, index) => write(`n${index}`, path, "text\n")));
  const { err } = await it.run("run", "--plan", plan, "--yes");
  assert.deepEqual(err.match(/^\+ .*/gm), ["+ app/.pytest_cache/", "+ my.pytest_cache/fix.py"]);

  const filesIn = (patch) => patch.match(/(?<=^\+\+\+ b\/).*/gm);
  const { out: piped } = await it.run("diff", "last");
  assert.deepEqual(filesIn(piped), paths);
  assert.deepEqual(filesIn(withoutCacheDiffs(piped)), ["my.pytest_cache/fix.py"]);
});

Deno.test("the notes on folders stay, even if the first is about a cache", () => {
  const notes = "Empty folder app/.ruff_cache/0.5 added\nFolder keep changed mode from 755 to 777\n";
  assert.equal(withoutCacheDiffs(notes), notes);
});
