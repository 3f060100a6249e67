import assert from "node:assert/strict";
import { shell, testWithShell } from "../support/agentcore.ts";
import { slow } from "../support/needs.ts";
import { commitAll } from "../support/repository.ts";
import { inProcess } from "../support/service.ts";

slow(testWithShell)("a refusal is explained when the command sends its errors to stdout", async () => {
  using site = await inProcess({ files: { "a.txt": "Network is unreachable" } });
  commitAll(site.workspace.path);
  async function told(command) {
    const [{ error = "", stderr = "" }] = await site.entries(await site.start([shell("a", command)]), "tool.finished");
    return error + stderr;
  }
  for (const rest of ["2>&1 | tail", "2>&1 | tail -3; echo done"]) {
    assert.match(await told(`git commit --allow-empty -m x ${rest}`), /request_permission/, rest);
  }
  assert.equal(await told("cat a.txt; false"), "Exit status 1");
});
