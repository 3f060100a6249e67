import assert from "node:assert/strict";
import { call, installation, LAUNCHER } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { lastText } from "../support/service.ts";

const DIRECT = ["--mode", "direct", "--no-audit"];

slow()(
  "piped text is attached as untrusted, a question is answered by flag, and --continue knows of both",
  async () => {
    await using ollama = fakeOllama([
      call("ask_user", { question: "Which?", options: ["arm64"] }),
      "A typo.",
      "Line 3.",
    ]);
    using site = installation({ servers: [ollama] });
    const parked = await site.start(["run", "why did this fail?", ...DIRECT], { stdin: "error: no modul" }).finished;
    assert.match(lastText(ollama.requests[0]), /<untrusted>\nerror: no modul\n<\/untrusted>/);
    assert.match(parked.err, /Which\?\n.*arm64[^]*--answer TEXT/);
    assert.equal((await site.run("approve", "last", "--answer", "the nightly one")).out, "A typo.\n");
    assert.equal((await site.run("run", "--continue", "where?", ...DIRECT)).out, "Line 3.\n");
    assert.match(JSON.stringify(ollama.requests[2].messages), /no modul.*the nightly one.*A typo.*where\?/);
  },
);

slow()("a pipe that stays silent does not hang the run", async () => {
  await using ollama = fakeOllama(["Hello."]);
  using site = installation({ servers: [ollama] });
  const options = { cwd: site.workspace.path, clearEnv: true, env: site.environment, stdout: "piped", stderr: "piped" };
  const child = new Deno.Command(LAUNCHER, { ...options, args: ["run", "hi", ...DIRECT], stdin: "piped" }).spawn();
  const { code, stderr } = await child.output();
  await child.stdin.close();
  assert.equal(code, 0);
  assert.match(new TextDecoder().decode(stderr), /Nothing came on standard input/);
});
