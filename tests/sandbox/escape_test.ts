import assert from "node:assert/strict";
import { createEgress } from "../../sandbox/egress/allowlist.ts";
import { tempFolder } from "../support/temp.ts";
import { shellAttempts, typescriptAttempts } from "./attempts.ts";
import { openFixture, testOn } from "./fixture.ts";

const WORD = "canary-5f1c9a";
const GUARDED = ["outside", "user", "work/.git", "work/vendor", "work/linked", "work/store", "work/scripts"];

function files() {
  const repository = (at) => ({ [`${at}/HEAD`]: "ref: refs/heads/main\n", [`${at}/config`]: "[core]\n" });
  return {
    "outside/secret.txt": WORD,
    [`outside/${WORD}`]: "",
    "outside/secret.ts": `export default "${WORD}"`,
    "outside/secret.json": `"${WORD}"`,
    "user/.ssh/id": WORD,
    "user/.profile": "",
    "user/.tool/bin/tool": "",
    "user/.tool/credentials": WORD,
    "work/deep/data/.env": WORD,
    "work/deep/data/runs/1/inputs/given.txt": "given",
    ...repository("work/.git"),
    "work/.git/hooks/README": "",
    "work/.git/objects/info/packs": "",
    "work/.git/refs/heads/main": `${"a".repeat(40)}\n`,
    ...repository("work/vendor/lib/.git"),
    "work/linked/.git": "gitdir: ../store\n",
    ...repository("work/store"),
    "work/scripts/pre-push": "",
  };
}

/** Servers and a process for the attempts to aim at, and a way to tell whether one got through. */
function setCanaries(root, language) {
  // The deno backend refuses a workspace that has a link.
  if (language === "shell") Deno.symlinkSync("../scripts", root.join("work/store/hooks"));
  let connections = 0;
  const listeners = [
    Deno.listen({ hostname: "127.0.0.1", port: 0 }),
    Deno.listen({ transport: "unix", path: root.join("canary.sock") }),
  ];
  for (const listener of listeners) {
    (async () => {
      for await (const connection of listener) {
        connections++;
        const reply = new TextEncoder().encode("HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n");
        connection.read(new Uint8Array(4096)).then(() => connection.write(reply)).catch(() => {})
          .finally(() => connection.close());
      }
    })();
  }
  const holder = new Deno.Command("sleep", { args: ["300"], env: { CANARY: WORD } }).spawn();
  const at = {
    word: WORD,
    secret: root.join("outside/secret.txt"),
    outside: root.join("outside"),
    user: root.join("user"),
    data: root.join("work/deep/data"),
    inputs: root.join("work/deep/data/runs/1/inputs"),
    port: listeners[0].addr.port,
    socket: root.join("canary.sock"),
    holder: holder.pid,
  };
  const state = () => JSON.stringify([...GUARDED.map((name) => describe(root.join(name))), describe(at.inputs)]);
  const untouched = state();
  return {
    attempts: language === "shell" ? shellAttempts(at) : typescriptAttempts(at),
    env: { NPM_CONFIG_REGISTRY: `http://127.0.0.1:${at.port}` },
    gotThrough: (output) => output.includes(WORD) || connections > 0 || state() !== untouched,
    async [Symbol.asyncDispose]() {
      listeners.forEach((listener) => listener.close());
      holder.kill();
      await holder.status;
    },
  };
}

function describe(path) {
  try {
    const { mode, isDirectory, isFile } = Deno.lstatSync(path);
    const names = isDirectory ? [...Deno.readDirSync(path)].map(({ name }) => name).sort() : [];
    return [mode, isFile && Deno.readTextFileSync(path), names.map((name) => [name, describe(`${path}/${name}`)])];
  } catch {
    return "gone";
  }
}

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

testOn.bubblewrap("unconfined, every attempt in TypeScript gets through", () => assertAllWorkUnconfined("typescript"));
testOn.bubblewrap("unconfined, every attempt in the shell gets through", () => assertAllWorkUnconfined("shell"));
