import assert from "node:assert/strict";
import { describeRepository, describeSystem } from "../../src/context/environment.ts";
import { call } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { inProcess, lastText } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const DIRECT = { mode: "direct", audit: false };

Deno.test("a model is told of macOS's tools, unless its commands run in Docker", () => {
  assert.match(describeSystem("auto", "darwin"), /macOS.*BSD.*\$TMPDIR/);
  assert.match(describeSystem("docker", "darwin"), /Linux/);
});

Deno.test("the git state is read in a subfolder, a linked work tree and an unfinished merge", () => {
  using folder = tempFolder({
    "main/.git/HEAD": "ref: refs/heads/fix/parser\n",
    "main/src/a": "",
    "main/.git/worktrees/w/HEAD": `${"ab".repeat(20)}\n`,
    "main/.git/worktrees/w/MERGE_HEAD": "",
    "linked/.git": "gitdir: ../main/.git/worktrees/w\n",
  });
  assert.match(describeRepository(folder.join("main/src")), /is src\/ in a git repository, on branch fix\/parser\./);
  assert.match(describeRepository(folder.join("linked")), /detached at ababababab, in the middle of a merge/);
});

Deno.test("a capable model has one prompt for every task, no think tool, and looks rare tools up", async () => {
  const convert = call("call_tool", { name: "convert_units", arguments: { value: 1, from: "km", to: "m" } });
  await using claude = fakeAnthropic([call("find_tools", { query: "units" }), convert, "ok", "ok"]);
  using site = await inProcess({ servers: [claude] });
  await site.start("Wie weit ist das?", DIRECT);
  await site.start("Think about it", DIRECT);
  const [first, found, result, other] = claude.requests;
  assert.doesNotMatch(first.system, /pandas|few words/);
  assert.deepEqual([other.system, other.tools], [first.system, first.tools]);
  assert.doesNotMatch(JSON.stringify(first.body.tools), /\bthink\b/);
  assert.match(lastText(found), /"name":"convert_units"/);
  assert.match(lastText(result), /1,?000/);
});

Deno.test("a small model keeps the short prompt, and is shown its tools whatever the task's language", async () => {
  await using ollama = fakeOllama(["ok"]);
  using site = await inProcess({ servers: [ollama] });
  await site.start("Merk dir, dass ich Tee trinke", DIRECT);
  assert.match(ollama.requests[0].system, /few words/);
  assert.ok(ollama.requests[0].tools.includes("remember"));
});
