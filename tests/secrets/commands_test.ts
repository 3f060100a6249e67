import assert from "node:assert/strict";
import { eventually, shell, testWithShell } from "../support/agentcore.ts";
import { commitAll } from "../support/repository.ts";
import { inProcess } from "../support/service.ts";

testWithShell("the secrets of a repository around the workspace are masked or hidden", async () => {
  using site = await inProcess({ files: { "app/a.txt": "a", "api/.env": "PORT=8080\nDB_PASSWORD=tracked-heron\n" } });
  commitAll(site.workspace.path, "git config ci.token config-heron; echo PASSWORD=untracked-heron > .env");
  const command = "cat ../api/.env ../.env; git show HEAD:api/.env; git config ci.token";
  const run = await site.start([shell("a", command)], { cwd: site.workspace.join("app") });
  const [{ output }] = await site.entries(run, "tool.finished");
  assert.match(output, /^(PORT=8080\nDB_PASSWORD=\[redacted:DB_PASSWORD\]\n){2}\[redacted:token\]/);
  assert.doesNotMatch(JSON.stringify(await site.entries(run)), /heron/);
});

testWithShell("live output is shown while a command runs, without the secrets that it has just stored", async () => {
  using site = await inProcess();
  let shown = "";
  const command = `echo begun; until [ -e go ]; do sleep 0.02; done; mkdir -p a/b
    echo "PASSWORD=first-$(echo heron)" > a/b/.env; cat a/b/.env; until [ -e end ]; do sleep 0.02; done
    echo "last-$(echo heron)" | tee api.token >&2`;
  const running = site.start([shell("a", command)], {}, { attended: false, onOutput: ({ text }) => shown += text });
  for (const [text, file] of [["begun", "go"], ["PASSWORD=", "end"]]) {
    await eventually(() => shown.includes(text));
    site.workspace.write(file, "");
  }
  await running;
  assert.equal(shown, "begun\nPASSWORD=[redacted:PASSWORD]\n[redacted:api_token]\n");
});
