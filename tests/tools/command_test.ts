import assert from "node:assert/strict";
import { runCode } from "../../src/tools/code/run_code.ts";
import { installPackages, shell } from "../../src/tools/shell/tools.ts";
import { loopbackEgress, startServer } from "../sandbox/egress/loopback.ts";
import { openFixture, testOn } from "../sandbox/fixture.ts";
import { startIndex } from "../sandbox/package_index.ts";
import { slow } from "../support/needs.ts";
import { call } from "./call.ts";

const inSandbox = (box, changes) => ({ sandbox: () => box.sandbox, secrets: {}, stderr() {}, ...changes });
const typescript = (code) => ({ language: "typescript", code });

Deno.test("run_code passes on the call's secrets and hosts", async () => {
  await using box = await openFixture("deno");
  await using server = startServer(({ url }) => new Response(url.pathname));
  const code = `console.log(await (await fetch("http://site.test:${server.port}/" + Deno.env.get("TOKEN"))).text())`;
  const context = inSandbox(box, { secrets: { TOKEN: "t0ken" }, egress: loopbackEgress("site.test") });
  assert.equal(await call(runCode, typescript(code), context), "/t0ken\n");
});

slow()("run_code says how a program failed, and what the sandbox refused", async () => {
  await using box = await openFixture("deno", { "outside.txt": "", "work/.git/HEAD": "" });
  const failure = (args) => call(runCode, args, inSandbox(box)).catch(({ name, message }) => `${name}: ${message}`);
  assert.equal(await failure(typescript("Deno.exit(3)")), "ToolError: Exit status 3");
  assert.equal(await failure({ ...typescript("while (true);"), timeout: 0.2 }), "ToolError: Timed out after 0.2 s");
  assert.equal(await failure(typescript("Deno.readFileSync('missing')")), "ToolError: Exit status 1");
  assert.equal(
    await failure(typescript("Deno.readFileSync('../outside.txt')")),
    `DeniedError: Exit status 1. The sandbox hides ${
      box.root.join("outside.txt")
    }. To let commands read it, add it to sandbox.read_paths.`,
  );
  assert.match(await failure(typescript("Deno.removeSync('.git/HEAD')")), /^DeniedError.*\.git\/HEAD.*git: write/);
  assert.match(
    await failure(typescript("new Deno.Command('/bin/ls').outputSync()")),
    /^DeniedError.*may not start programs/,
  );
});

testOn.bubblewrap("shell blames the sandbox only for what the sandbox did", async () => {
  await using box = await openFixture("bubblewrap", { "user/my notes.txt": "", "data/.env": "", "work/a": "" }, {
    write: false,
  });
  const failure = (command) =>
    call(shell, { command }, inSandbox(box)).catch(({ name, message }) => `${name}: ${message}`);
  const hints = {
    [`cat "${box.root.join("user/my notes.txt")}"`]: /hides .*my notes\.txt.*sandbox\.read_paths/,
    [`python3 -c 'open("../user/my notes.txt")'`]: /hides .*my notes\.txt/,
    "cat ../data/.env": /agentcore's own data/,
    "echo x > out.txt": /Cannot write out\.txt.*--read-only/,
    "touch /usr/new": /Cannot write \/usr\/new.*--workspace/,
  };
  for (const [command, hint] of Object.entries(hints)) assert.match(await failure(command), hint);
  for (const command of ["cat missing", "cat /no/such/file", "./a", "no-such-program", "/bin/ls missing"]) {
    assert.match(await failure(command), /^ToolError: Exit status \d+$/, command);
  }
  assert.equal(await failure("cat ../data/.env; echo fine"), "fine\n");
});

Deno.test("install_packages names what it could not install", async () => {
  await using index = startIndex();
  await using box = await openFixture("deno", {}, {
    hostEnv: { NPM_CONFIG_REGISTRY: `http://127.0.0.1:${index.port}` },
  });
  await assert.rejects(call(installPackages, { manager: "npm", names: ["absent"] }, inSandbox(box)), {
    name: "ToolError",
    message: "Cannot install absent. Exit status 1.",
  });
  assert.ok(index.requests.length > 0);
});
