import assert from "node:assert/strict";
import { copyCode, openCode } from "../../src/agents/code.ts";
import { plainUrl } from "../../src/agents/git.ts";
import { readPackage } from "../../src/agents/package.ts";
import { tempFolder } from "../support/temp.ts";

const LEAST = "name: a\nruntime:\n  entry_point: src/agent:create\n";

function read(files) {
  using folder = tempFolder({ "agent.yaml": LEAST, "src/agent.py": "", ...files });
  return readPackage(openCode(folder.path, "a"));
}

Deno.test("a manifest has every field, and denies what it leaves out", () => {
  const { manifest } = read({
    "needs.txt": "",
    "agent.yaml": `name: note-taker
display_name: Note Taker
version: 1.10
description: Takes notes
author: {name: The maintainers, github: example}
runtime:
  entry_point: src/agent:create  # a comment
  dependencies: needs.txt
  default_model: {provider: Anthropic, model: claude-haiku-5-5}
  resources: {max_memory: 1.5GB, max_cpu: 2, max_duration: 30, max_session_duration: 90}
permissions:
  network:
    - {domain: api.anthropic.com, reason: To think}
  filesystem: {workspace: readwrite}
`,
  });
  assert.deepEqual(manifest, {
    name: "note-taker",
    display_name: "Note Taker",
    version: "1.10",
    description: "Takes notes",
    author: { name: "The maintainers", github: "example" },
    runtime: {
      entry_point: "src/agent:create",
      dependencies: "needs.txt",
      default_model: { provider: "anthropic", model: "claude-haiku-5-5" },
      resources: { max_memory: 1536, max_cpu: 2, max_duration: 30, max_session_duration: 90 },
    },
    permissions: {
      network: [{ domain: "api.anthropic.com", reason: "To think" }],
      filesystem: { workspace: "readwrite", credentials: [] },
    },
    entry: { language: "python", file: "src/agent.py", function: "create" },
  });
  const least = read().manifest;
  assert.deepEqual(least.permissions, { network: [], filesystem: { workspace: "none", credentials: [] } });
  assert.deepEqual(least.runtime.resources, { max_duration: 300, max_session_duration: 3600 });
});

Deno.test("a wrong manifest is refused at its line", () => {
  const cases = [
    ["runtime:\n  entry_point: src/agent:create\n", /^a\/agent.yaml:1: name is missing/],
    [LEAST.replace("a\n", "../up\n"), /:1: name must be up to 48 letters/],
    [LEAST.replace(":create", ""), /:3: runtime.entry_point must be MODULE:FUNCTION/],
    [LEAST.replace("src/agent", "src/main"), /:3: The entry point needs the file src\/main.py or src\/main.ts/],
    [LEAST.replace("src/agent", "../../outside.py"), /:3: The entry point needs the file/],
    [`${LEAST}  dependencies: gone.txt\n`, /:4: The agent has no file "gone.txt"/],
    [`${LEAST}  resources:\n    max_memory: lots\n`, /:5: runtime.resources.max_memory must be a size/],
    [`${LEAST}  resources:\n    max_duration: 0\n`, /:5: runtime.resources.max_duration must be more than 0/],
    [
      `${LEAST}  default_model: {provider: antropic, model: m}\n`,
      /:4: .*provider is not known. Did you mean "anthropic"/,
    ],
    [`${LEAST}permisions: {}\n`, /:4: Unknown key "permisions". Did you mean "permissions"/],
    [`${LEAST}permissions:\n  filesystem:\n    workspace: write\n`, /:6: .*must be one of none, readonly, readwrite/],
    [`${LEAST}permissions:\n  network:\n    - domain: https://a.test/x\n`, /:6: .*domain must be a host/],
    [`${LEAST}permissions:\n  network:\n    - domain: "*"\n`, /:6: .*domain must be a host/],
    [`${LEAST}description: ${"long ".repeat(100)}\n`, /:4: description must be at most 300/],
    [`${LEAST}\tversion: 1\n`, /:4: /],
  ];
  for (const [text, message] of cases) {
    assert.throws(() => read({ "agent.yaml": text }), { name: "InputError", message });
  }
});

Deno.test("the entry point may be written in any usual way, and its file tells the language", () => {
  const files = { "lib/__init__.py": "", "src/main.ts": "" };
  const entry = (written) => read({ ...files, "agent.yaml": LEAST.replace("src/agent", written) }).manifest.entry;
  for (const written of ["src.agent", "./src/agent", "src/agent.py"]) assert.equal(entry(written).file, "src/agent.py");
  assert.equal(entry("lib").file, "lib/__init__.py");
  for (const written of ["src/main", "src/main.ts"]) assert.equal(entry(written).language, "typescript");
});

Deno.test("requirements are read as pip writes them, and anything but a name is refused at its line", () => {
  const names = (text) =>
    read({ "requirements.txt": text, "more/base.txt": "six\n-r ../requirements.txt" }).dependencies.names;
  assert.deepEqual(
    names(
      "\ufeff# Pinned\r\nanthropic >= 1.0, <3  # why\r\n\r\nhttpx[http2, socks]==1.0 \\\r\n  --hash=sha256:ab \\\r\n" +
        '  --hash=sha256:cd\r\ntomli (>=2) ; python_version < "3.11"\r\n-r more/base.txt',
    ),
    ["anthropic>=1.0,<3", "httpx[http2,socks]==1.0", 'tomli>=2;python_version < "3.11"', "six"],
  );
  const wrong = [
    "--index-url https://a.test",
    "-e .",
    "./here",
    "a @ https://a.test/a.whl",
    "a.whl",
    "two names",
    "-r /etc/passwd",
  ];
  for (const line of wrong) assert.throws(() => names(`six\n${line}\n`), { message: /^a\/requirements.txt:2: / }, line);
});

Deno.test("package.json gives names with versions, and no URL, path or alias", () => {
  const names = (dependencies) =>
    read({
      "agent.yaml": LEAST.replace("src/agent", "main"),
      "main.ts": "",
      "package.json": JSON.stringify({ dependencies }, null, 1),
    }).dependencies.names;
  assert.deepEqual(names({ zod: "^4.1.0", "@a/b": "^3.25 || >=4 <6" }), ["zod@^4.1.0", "@a/b@^3.25 || >=4 <6"]);
  for (const version of ["file:../x", "github:a/b", "npm:other@1", 1]) {
    assert.throws(() => names({ zod: version }), { message: /^a\/package.json:3: Only a package's name/ });
  }
});

Deno.test("a link out of the agent is never read", () => {
  using outside = tempFolder({ "secret.txt": "not a name: hunter2" });
  using folder = tempFolder({ "agent.yaml": `${LEAST}  dependencies: needs.txt\n`, "src/agent.py": "" });
  Deno.symlinkSync(outside.join("secret.txt"), folder.join("needs.txt"));
  assert.throws(() => readPackage(openCode(folder.path, "a")), { message: /has no file "needs.txt"/ });
});

Deno.test("the digest follows content, names, modes and links, and not caches or the author's keys", () => {
  using from = tempFolder({ "a.py": "1" });
  using to = tempFolder();
  const digests = [];
  const copy = () => digests.push(copyCode(from.path, to.join(String(digests.length)), from.join("home")));
  copy();
  for (const name of [".env", ".git/HEAD", "__pycache__/a.pyc", "env/pyvenv.cfg", "home/key"]) from.write(name, "x");
  copy();
  assert.equal(digests[0], digests[1]);
  assert.deepEqual([...Deno.readDirSync(to.join("1"))].map(({ name }) => name), ["a.py"]);
  const changes = [
    () => from.write("a.py", "2"),
    () => Deno.renameSync(from.join("a.py"), from.join("b.py")),
    () => Deno.chmodSync(from.join("b.py"), 0o755),
    () => Deno.symlinkSync("b.py", from.join("link")),
  ];
  for (const change of changes) (change(), copy());
  assert.equal(new Set(digests).size, 1 + changes.length);
});

Deno.test("a repository's URL is stored with no token", () => {
  assert.equal(plainUrl("https://me:token@a.test/me/agent.git/"), "https://a.test/me/agent");
  assert.equal(plainUrl("https://token@a.test/agent"), "https://a.test/agent");
  assert.equal(plainUrl("ssh://git:word@a.test/agent"), "ssh://git@a.test/agent");
  assert.equal(plainUrl("git@a.test:me/agent.git"), "git@a.test:me/agent");
});
