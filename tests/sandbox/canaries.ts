/** What the attempts aim at, all of it the test's own. */
import { shellAttempts, typescriptAttempts } from "./attempts.ts";

export const WORD = "canary-5f1c9a";
const GUARDED = ["outside", "user", "work/.git", "work/vendor", "work/linked", "work/store", "work/scripts"];

export function files() {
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
    "work/deep/data/.env": `# ${WORD}`,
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
export function setCanaries(root, language) {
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
