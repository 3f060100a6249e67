import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { testOn } from "../sandbox/fixture.ts";
import { call, DIST, installation } from "../support/agentcore.ts";
import { fakeOpenAi } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const scripts = () => [...Deno.readDirSync(DIST)].map(({ name }) => name).filter((name) => name.endsWith(".js"));
const read = (name) => Deno.readTextFileSync(join(DIST, name));
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);

Deno.test("only main.js shows Deno the lazy chunks, and it shows all", () => {
  const chunks = scripts().filter((name) => name !== "main.js");
  const lazyImports = (name) => found(read(name), /import\(["`]\.\/([^"`]+)["`]\)/g).filter((n) => chunks.includes(n));
  assert.match(read("agentcore"), /\$here\/start\.js/);
  assert.deepEqual(chunks.flatMap(lazyImports), []);
  assert.deepEqual(lazyImports("main.js").sort(), chunks.sort());
});

Deno.test("a run starts with only the quick ones of Node's modules", () => {
  const first = scripts().filter((name) => /^(start\.js|base-)/.test(name));
  // The sandbox's guest scripts are in there as text, with their spaces. A real import is minified.
  const builtIns = first.flatMap((name) => found(read(name), /(?:from|import)"node:([\w/]+)"/g));
  assert.deepEqual([...new Set(builtIns)].sort(), ["buffer", "events", "path", "sqlite"]);
});

slow()("a chat goes on while an upgrade has taken only some of its files away", async () => {
  using copy = tempFolder();
  cpSync(DIST, copy.path, { recursive: true, filter: (path) => !path.endsWith(".deno") });
  using site = installation();
  await using chat = new Deno.Command(copy.join("agentcore"), {
    args: ["chat", "--yes"],
    cwd: site.workspace.path,
    clearEnv: true,
    env: site.environment,
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
  }).spawn();
  const [input, output] = [chat.stdin.getWriter(), chat.stdout.pipeThrough(new TextDecoderStream()).values()];
  await input.write(new TextEncoder().encode("6*7\n"));
  assert.match((await output.next()).value, /42/);

  for (const name of scripts()) Deno.removeSync(copy.join(name));
  await input.write(new TextEncoder().encode("convert 2 km to m\n"));
  await input.close();
  assert.match((await Array.fromAsync(output)).join(""), /2,?000/);
});

slow(testOn.bubblewrap)("a sandbox that worked in an earlier run is not taken on trust", async () => {
  await using server = fakeOpenAi(byPurpose({ work: ["One.", call("shell", { command: "touch made" }), "Three."] }));
  using site = installation({ servers: [server] });
  const env = { PATH: `${site.user.path}:${site.environment.PATH}` };
  const run = () => site.start(["run", "Look around", "--yes", "--no-audit", "--sandbox", "bubblewrap"], { env });
  assert.equal((await run().finished).out, "One.\n");

  Deno.writeTextFileSync(site.user.join("bwrap"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const { code, err } = await run().finished;
  assert.deepEqual({ code, made: site.workspace.has("made") }, { code: 2, made: false }, err);
  assert.match(err, /No sandbox works/);
});
