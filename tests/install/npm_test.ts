/** Each way to install, by the manual's own command, into a prefix of the test's. */
import assert from "node:assert/strict";
import { call, installation, PASS, testWithShell } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";
import { attempt, copyOfSource, sh } from "./source.ts";

const read = (path) => Deno.readTextFileSync(new URL(`../../${path}`, import.meta.url));
const commandFor = (way) => RegExp(`^\\| ${way}.* \\| \`(npm install .*)\``, "m").exec(read("docs/install.md"))[1];
const COMMIT = "git init -q; git add .; git -c user.name=T -c user.email=t@example.com commit -qm Source";

/** Command lines, which start in the folder that holds the source. */
const WAYS = {
  "a clone": () => `cd agentcore; ${commandFor("A clone")}`,
  "a git URL": (folder) => `(cd agentcore; ${COMMIT}); ${commandFor("A git URL").replace("/path/to", folder)}`,
  "a package": () => `(cd agentcore; npm pack --pack-destination ..); ${commandFor("A package")}`,
};

for (const [way, line] of Object.entries(WAYS)) {
  slow(testWithShell)(`installed from ${way}, agentcore does the main job with its source gone`, async () => {
    using prefix = tempFolder();
    {
      using source = copyOfSource();
      await sh(line(source.path), source.path, { npm_config_prefix: prefix.path });
    }
    await assertDoesMainJob(prefix);
    await sh("npm uninstall -g agentcore", prefix.path, { npm_config_prefix: prefix.path });
    assert.ok(!prefix.has("bin/agentcore"));
  });
}

slow()("without --install-links, an install from a git URL stops and says so", async () => {
  using prefix = tempFolder();
  using source = copyOfSource();
  const line = WAYS["a git URL"](source.path).replace(" --install-links", "");
  const { success, output } = await attempt(line, source.path, { npm_config_prefix: prefix.path });
  assert.deepEqual([success, prefix.has("bin/agentcore")], [false, false]);
  assert.match(output, /Add --install-links/);
});

async function assertDoesMainJob(prefix) {
  const code = /code: \|\n([^]*?)\n {4}checks/.exec(read("docs/examples/totals.yaml"))[1];
  await using ollama = fakeOllama(byPurpose({
    classify: '{"kind": "chore"}',
    work: [
      call("run_code", { language: "typescript", code }),
      call("shell", {
        command: `cat totals.csv; test -e "${prefix.path}/lib/node_modules/agentcore/dist" || echo confined`,
      }),
      "I wrote totals.csv.",
    ],
    audit: PASS,
  }));
  using site = installation({
    program: prefix.join("bin/agentcore"),
    servers: [ollama],
    files: { "sales.csv": read("docs/examples/sales.csv") },
    env: { PATH: "/usr/bin:/bin" },
  });
  const totals = "region,total\nAMER,3126.00\nAPAC,2140.00\nEMEA,2250.00\n";

  const run = await site.json("run", "total the amounts in sales.csv by region and write totals.csv", "--yes");

  assert.deepEqual([run.error, run.audit.verdict, site.workspace.read("totals.csv")], [null, "pass", totals]);
  assert.ok(ollama.requests.some(({ messages }) => messages.at(-1).text.includes(`${totals}confined`)));
}
