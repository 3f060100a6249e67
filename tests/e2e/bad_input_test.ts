import assert from "node:assert/strict";
import { installation } from "../support/agentcore.ts";
import { deadUrl, fakeAnthropic } from "../support/fake_models.ts";

const PLAN = ["run", "--plan", "p.yaml"];
const plan = (text) => ({ files: { "p.yaml": text } });

const CASES = [
  ["a broken plan", PLAN, /p\.yaml:[34]/, plan("nodes:\n  - id: a\n    args: {oops\n")],
  ["a cycle", PLAN, /p\.yaml:\d.*cycle/is, plan("nodes:\n  - {id: a, prompt: '{{b}}'}\n  - {id: b, prompt: '{{a}}'}")],
  ["an unknown tool", PLAN, /p\.yaml:3.*"shell"/, plan("nodes:\n  - id: a\n    tool: shel\n")],
  ["a missing plan", PLAN, /p\.yaml/],
  ["a misspelt setting", ["runs"], /config\.yaml:2.*per_run/, { home: { "config.yaml": "budget:\n  per_rum: 1" } }],
  ["a missing folder", ["run", "1+1", "--workspace", "nowhere"], /nowhere/],
  ["a missing attachment", ["run", "hi", "--file", "no.txt"], /no\.txt: there is no such file/],
  ["no task", ["run"], /Say what to do/],
  ["a misspelt flag", ["run", "hi", "--budgte", "1"], /--budget/],
  ["a negative budget", ["run", "hi", "--budget", "-1"], /amount in USD/],
  ["a URL for a host", ["run", "hi", "--allow-host", "https://a.example/"], /no scheme or path/],
  ["an unknown tool to allow", ["run", "hi", "--allow", "delete"], /no tool "delete"/],
  ["a bad model", ["run", "hi", "--model", "gpt-4"], /openai\//],
  ["a dead server", ["run", "hi", "--model", "ollama/x"], /127\.0\.0\.1:\d+.*ollama serve/s],
  ["an unknown project", ["run", "--project", "x", "--command", "y"], /no project "x"/],
  ["an unknown run", ["show", "zzz"], /no run "zzz"/],
  ["a file that is no trace", ["replay", "p.yaml"], /not a trace/, plan("nodes: []")],
  ["a damaged database", ["runs"], /agentcore\.db.*left as it is/, {
    home: { "agentcore.db": "not a database, ".repeat(100) },
  }],
];

for (const [name, args, message, options] of CASES) {
  Deno.test(`${name} exits with 2 and one clear message`, async () => {
    using site = installation(options);
    const { code, out, err } = await site.run(...args);
    assert.match(err, message);
    assert.deepEqual([code, out], [2, ""]);
  });
}

Deno.test("a wrong key is named, never shown and not retried, and the run goes on once it is right", async () => {
  await using claude = fakeAnthropic(["Hello"]);
  using site = installation({ servers: [claude] });
  const key = "sk-ant-wrong-0123456789abcdefghij";
  const { code, err } = await site.start(["run", "hi", "--no-audit"], { env: { ANTHROPIC_API_KEY: key } }).finished;
  assert.equal(code, 2);
  assert.match(err, /ANTHROPIC_API_KEY/);
  assert.ok(!err.includes(key) && !/Trying again|escalating/.test(err), err);
  assert.equal((await site.run("resume", "last")).out, "Hello\n");
});

Deno.test("the home folder is a workspace only when it is named, and settings in the current folder are ignored", async () => {
  using site = installation({ files: { ".env": `OPENAI_BASE_URL=${deadUrl()}`, "config.yaml": "nonsense: [" } });
  const inHome = (...flags) => site.start(["run", "1+1", ...flags], { cwd: site.user.path }).finished;
  const [refused, named, here] = await Promise.all([inHome(), inHome("--workspace", "."), site.run("run", "hi")]);
  assert.deepEqual([refused.code, named.out], [2, "2\n"]);
  assert.match(refused.err, /home folder.*--workspace/);
  assert.match(here.err, /needs a model/);
});
