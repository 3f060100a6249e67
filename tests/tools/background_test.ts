import assert from "node:assert/strict";
import { answerApproval } from "../../src/lifecycle/control.ts";
import { hasBubblewrap, hasSeatbelt, slow, testNeeding } from "../support/needs.ts";
import { inProcess } from "../support/service.ts";

const test = testNeeding("a shell in a sandbox", hasSeatbelt || hasBubblewrap());
const node = (id, tool, args, after) => ({ id, tool, args, ...after && { needs: [after] } });
const resultsOf = async (site, run) =>
  Object.fromEntries((await site.entries(run, "tool.finished")).map((entry) => [entry.node, entry]));

slow(test)(
  "a background command is read and stopped by its id, and a resumed run is told that it is gone",
  async () => {
    using site = await inProcess();
    const parked = await site.start([
      node("start", "shell", { command: "(echo up; touch ready; sleep 600) &", background: true }),
      node("wait", "shell", { command: "until [ -e ready ]; do sleep 0.05; done" }, "start"),
      node("read", "process", { id: "{{start}}", action: "read" }, "wait"),
      node("stop", "process", { id: "{{start}}", action: "stop" }, "read"),
      node("write", "write_file", { path: "a/.vscode/tasks.json", content: "{}" }, "stop"),
    ]);
    const { read, stop } = await resultsOf(site, parked);
    assert.deepEqual([read?.output, stop?.output], ["up\n[Still running]", "[Stopped]"]);
    assert.deepEqual([parked.status, site.workspace.has("a/.vscode/tasks.json")], ["waiting", false]);

    await answerApproval(site.service, parked.id, [...parked.view.approvals.keys()][0], { decision: "approve" });
    await site.resume(parked);
    assert.match((await resultsOf(site, parked)).write.notes.join(), /background commands from before are gone/);
    assert.equal(site.workspace.read("a/.vscode/tasks.json"), "{}");
  },
);

Deno.test("the file tools refuse what git is set to run, also through a link", async () => {
  using site = await inProcess();
  site.workspace.write(".git/config", "[core]\nhooksPath = .husky/_\n[include]\npath = ../team.cfg\n");
  Deno.symlinkSync("team.cfg", site.workspace.join("notes"));
  for (const path of [".husky/_/pre-commit", "team.cfg", "notes"]) {
    const run = await site.start([node("write", "write_file", { path, content: "x" })]);
    assert.match((await resultsOf(site, run)).write.error, /git is set to run or include/, path);
  }
});
