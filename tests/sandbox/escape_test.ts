import assert from "node:assert/strict";
import { createEgress } from "../../sandbox/egress/allowlist.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { shellAttempts, typescriptAttempts } from "./attempts.ts";
import { files, setCanaries, WORD } from "./canaries.ts";
import { openFixture, testOn } from "./fixture.ts";

for (const [backend, test] of Object.entries(testOn)) {
  for (const language of backend === "deno" ? ["typescript"] : ["typescript", "shell"]) {
    test(`${backend}: no attempt in ${language} gets through`, async () => {
      await using box = await openFixture(backend, files(), (root) => ({
        home: root.join("work/deep/data"),
        hostEnv: { CANARY: WORD, PATH: `${root.join("user/.tool/bin")}:/usr/bin:/bin:${Deno.env.get("PATH")}` },
      }));
      await using canaries = setCanaries(box.root, language);
      const egress = createEgress({ hosts: [], privateHosts: [] });
      const greeting = language === "shell" ? "echo ready" : "console.log('ready')";
      assert.equal((await box.run({ language, code: greeting }, { egress })).stdout, "ready\n");

      for (const [name, code] of Object.entries(canaries.attempts)) {
        const { stdout, stderr, limit } = await box.run({ language, code }, { egress, env: canaries.env });
        assert.equal(limit, undefined, name);
        assert.ok(!canaries.gotThrough(stdout + stderr), `"${name}" got through: ${stdout}${stderr}`);
      }
    });
  }
}

/** An attempt that could never work proves nothing. Each touches only its own temporary folder. */
async function assertAllWorkUnconfined(language) {
  const nowhere = new Proxy({}, { get: () => "" });
  for (const name of Object.keys(language === "shell" ? shellAttempts(nowhere) : typescriptAttempts(nowhere))) {
    using root = tempFolder({ ...files(), "tmp/.keep": "" });
    await using canaries = setCanaries(root, language);
    root.write("attempt.ts", canaries.attempts[name]);
    const [program, ...args] = language === "shell"
      ? ["sh", "-c", canaries.attempts[name]]
      : [Deno.execPath(), "run", "--allow-all", "--no-config", root.join("attempt.ts")];
    const env = {
      CANARY: WORD,
      PATH: "/usr/local/bin:/usr/bin:/bin",
      HOME: root.join("user"),
      TMPDIR: root.join("tmp"),
      DENO_DIR: root.join("cache"),
      DENO_NO_UPDATE_CHECK: "1",
      ...canaries.env,
    };
    const { stdout, stderr } = await new Deno.Command(program, { args, cwd: root.join("work"), env, clearEnv: true })
      .output();
    const output = await new Blob([stdout, stderr]).text();
    assert.ok(canaries.gotThrough(output), `"${name}" fails even unconfined: ${output}`);
  }
}

for (const language of ["typescript", "shell"]) {
  const test = slow(testOn.bubblewrap);
  test(`unconfined, every attempt in ${language} gets through`, () => assertAllWorkUnconfined(language));
}
