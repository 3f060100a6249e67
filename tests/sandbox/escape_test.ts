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

testOn.seatbelt?.("seatbelt: a command reads its own variables from the kernel, and no other process's", async () => {
  await using box = await openFixture("seatbelt");
  const args = ["eval", "setInterval(() => {}, 1000)"];
  await using holder = new Deno.Command(Deno.execPath(), { args, clearEnv: true, env: { CANARY: WORD } }).spawn();
  const { stdout } = await box.python(`import ctypes, os
CTL_KERN, KERN_PROCARGS2 = 1, 49
for pid in os.getpid(), ${holder.pid}:
    name = (ctypes.c_int * 3)(CTL_KERN, KERN_PROCARGS2, pid)
    text, size = ctypes.create_string_buffer(200_000), ctypes.c_size_t(200_000)
    print(ctypes.CDLL(None).sysctl(name, 3, text, ctypes.byref(size), None, ctypes.c_size_t(0)))`);
  assert.equal(stdout, "0\n-1\n");
});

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
