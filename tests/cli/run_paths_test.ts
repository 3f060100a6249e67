import assert from "node:assert/strict";
import { installation, write } from "../support/agentcore.ts";

Deno.test("diff and undo with a path but no run give the whole command", async () => {
  using it = installation({ files: { "my notes.txt": "" } });
  for (const command of ["diff", "undo"]) {
    const { code, err } = await it.run(command, "my notes.txt");
    assert.equal(code, 2);
    assert.match(err, new RegExp(`agentcore ${command} last 'my notes.txt'`));
  }
});

Deno.test("undo last names the folder of a run that worked elsewhere", async () => {
  using it = installation();
  await it.run("run", "--plan", it.plan([write("a", "a.txt", "a")]), "--yes");
  const elsewhere = await it.start(["undo", "last"], { cwd: it.user.path }).finished;
  assert.equal(elsewhere.err, `The last run worked in another folder: ${it.workspace.path}\n`);
  assert.equal((await it.run("undo", "last")).err, "");
});
