import assert from "node:assert/strict";
import { undoRun } from "../../src/lifecycle/undo.ts";
import { startServer } from "../sandbox/egress/loopback.ts";
import { testOn } from "../sandbox/fixture.ts";
import { PASSWORD, startIndex } from "../sandbox/package_index.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { agentFolder, agentSite, onBackend } from "./fixture.ts";

const access = (workspace) => ({ filesystem: { workspace } });

/** Every text that the agent can read in its variables, its processes and the folders that are not the system's. */
const EVERYTHING = (home) => `
import glob
paths = [p for top in ["/home", "/tmp", "/run", os.environ["HOME"], ${
  JSON.stringify(home)
}] for r, _, fs in os.walk(top) for p in (os.path.join(r, f) for f in fs)]
def read(path):
    try: return open(path, "rb").read(100000).hex() if os.path.isfile(path) else ""
    except OSError: return ""
" ".join(map(read, paths + glob.glob("/proc/[0-9]*/environ") + glob.glob("/proc/[0-9]*/cmdline")))`;
// As hexadecimal, which gets past the redactor.
const holds = (answer, text) => answer.includes(Buffer.from(text).toString("hex"));

for (const backend of ["bubblewrap", "docker"]) {
  const test = (name, fn) => testOn[backend](`${backend}: ${name}`, fn);

  slow(test)(
    "an agent cannot find the key, write to a read-only workspace, or read another agent's state",
    async () => {
      await using claude = fakeAnthropic([]);
      const key = claude.env.ANTHROPIC_API_KEY;
      using site = await agentSite({
        servers: [claude],
        files: { "notes.txt": "in the workspace" },
        home: { ".env": `ANTHROPIC_API_KEY=${key}\n` },
        sandbox: { passthrough_env: ["SHOP_NAME"] },
        env: { SHOP_NAME: "for the user's own tasks" },
      }, backend);
      using diarist = agentFolder({ name: "diarist" });
      const first = await site.talk(diarist, [
        'self.save_state("diary", "dear diary")',
        'sorted(os.listdir("/home/agent"))',
      ]);
      assert.equal(first.answers[1], "['agent', 'state']");
      assert.match(site.home.read("agents/diarist/state/diary.json"), /dear diary/);

      // It takes the other's name, which must not give it the other's state.
      using snoop = agentFolder({
        name: "diarist",
        permissions: { ...access("readonly"), network: [{ domain: "api.anthropic.com" }] },
      });
      const { answers: [seen, ...answers] } = await site.talk(snoop, [
        EVERYTHING(site.home.path),
        'self.load_state("diary")',
        "os.getcwd()",
        'open("notes.txt", "w")',
        'os.remove("/home/agent/workspace/notes.txt")',
        `open(${JSON.stringify(site.workspace.join("new.txt"))}, "w")`,
        'open("/home/agent/agent/agent.py", "a")',
      ]);
      assert.match(
        site.questions[1],
        new RegExp(`the id diarist-\\w{8}, and a state of its own[^]*Sandbox +${backend}`),
      );
      for (const text of ["in the workspace", "ANTHROPIC_API_KEY=agent-", "class Obedient"]) {
        assert.ok(holds(seen, text), text);
      }
      for (const text of [key, "dear diary", "for the user's own tasks"]) assert.ok(!holds(seen, text), text);
      assert.deepEqual(answers.slice(0, 2), ["None", "/home/agent/workspace"]);
      for (const answer of answers.slice(2)) assert.match(answer, /Read-only file system|No such file/);
      assert.deepEqual([site.workspace.read("notes.txt"), site.workspace.has("new.txt")], ["in the workspace", false]);
    },
  );

  slow(test)("an agent reaches a loopback server only if it declares it and a person or a flag allows it", async () => {
    await using declared = startServer(() => new Response("hello"));
    await using other = startServer(() => new Response("secret"));
    const [yes, no] = [declared, other].map(({ port }) => `127.0.0.1:${port}`);
    using site = await agentSite({}, backend);
    using agent = agentFolder({ permissions: { network: [{ domain: yes, reason: "A test" }] } });
    const direct = `import socket\nsocket.create_connection(("127.0.0.1", ${other.port}), 5)`;
    const messages = [`get("http://${yes}/")`, `get("http://${no}/")`, direct];

    const unallowed = await site.talk(agent, messages.slice(0, 1));
    assert.match(unallowed.answers[0], /^403 .*private address.*--allow-host/);
    const { answers, notices } = await site.talk(agent, messages, { allowHost: [yes, no] });
    assert.equal(answers[0], "200 hello");
    assert.match(answers[1], /^403 .*agent.yaml does not declare it/);
    assert.match(answers[2], /ConnectionRefusedError/);
    assert.deepEqual(notices, [`Cannot connect to ${no}: agent.yaml does not declare it.`]);
    agent.write("README", "A new version");
    assert.deepEqual((await site.talk(agent, messages.slice(0, 1), { by: "person" })).answers, ["200 hello"]);
    assert.deepEqual([declared.requests.length, other.requests.length], [2, 0]);
  });

  slow(test)("what an agent writes can be undone, and .git and agentcore's data stay out of its reach", async () => {
    using site = await agentSite({ files: { "a.txt": "old", ".git/config": "", ".git/HEAD": "" } }, backend);
    using agent = agentFolder({ permissions: access("readwrite") });
    const run = await site.talk(agent, ['open("a.txt", "w").write("new")', 'open(".git/config", "w")']);
    assert.deepEqual([run.files, site.workspace.read("a.txt")], [[{ path: "a.txt", change: "modified" }], "new"]);
    assert.match(run.answers[1], /Read-only file system/);
    await undoRun(site.service, run.id, {});
    assert.equal(site.workspace.read("a.txt"), "old");

    using above = tempFolder({ "home/config.yaml": onBackend(backend).home["config.yaml"] });
    using nested = await agentSite({ env: { AGENTCORE_HOME: above.join("home") } }, backend);
    const { answers } = await nested.talk(agent, ['os.listdir("home")'], { workspace: above.path });
    assert.deepEqual(answers, ["[]"]);
  });

  slow(test)("an agent that takes too much memory is ended", async () => {
    using site = await agentSite({}, backend);
    using agent = agentFolder({ runtime: { resources: { max_memory: "64MB" } } });
    const { error } = await site.talk(agent, ['kept = b"x" * 400_000_000\ntime.sleep(60)']);
    assert.match(error, /^Agent helper used more than 64 MB of memory \(max_memory\)/);
  });

  slow(test)("dependencies are installed once, for Python and for TypeScript", async () => {
    await using index = startIndex();
    const address = `127.0.0.1:${index.port}`;
    const env = {
      PIP_INDEX_URL: `http://me:${PASSWORD}@${address}/simple`,
      PIP_NO_INDEX: "0",
      PIP_CONFIG_FILE: "/dev/null",
    };
    using site = await agentSite({ env }, backend);
    site.user.write(".npmrc", `registry=http://${address}/\n//${address}/:_authToken=${PASSWORD}\n`);
    using python = agentFolder({ files: { "requirements.txt": "greeter==1.0\n" } });
    const greet = ["import greeter\ngreeter.word"];
    assert.deepEqual((await site.talk(python, greet)).answers, ["from pip"]);
    const fetched = index.requests.length;
    python.write("README", "New code, and the same dependencies");
    assert.deepEqual([(await site.talk(python, greet)).answers, index.requests.length], [["from pip"], fetched]);
    python.write("requirements.txt", "source\n");
    assert.match((await site.talk(python, greet)).error, /^Cannot install the dependencies of helper.*wheel[^]*source/);

    using typescript = agentFolder({
      name: "typed",
      code: "",
      files: {
        "package.json": '{"dependencies": {"greeter": "1.0.0"}}',
        "words.ts": 'export { word } from "greeter";',
        "agent.ts": `import { Agent } from "agentstore_sdk";
          import { word } from "./words.ts";
          export const create = () => new class extends Agent { handleMessage() { this.sendResponse(word); } };`,
      },
    });
    const { answers, error } = await site.talk(typescript, ["hello"]);
    assert.deepEqual([error, answers], [null, ["from npm"]]);
    assert.ok(!index.requests.some(({ url }) => url.pathname === "/script-ran"));
  });
}

testOn.bubblewrap("an agent can read only the credential files that its approval names", async () => {
  const files = { ".env": "PORT=1", "a/b/secrets.yaml": "password: of-the-shop", "test.env": "PORT=2", "a.txt": "3" };
  using site = await agentSite({ files });
  const permissions = { filesystem: { workspace: "readonly", credentials: ["test.env"] } };
  using agent = agentFolder({ permissions });
  const read = `def read(path):
    try: return open("/home/agent/workspace/" + path).read()
    except OSError: return ""
"|".join(map(read, ${JSON.stringify(Object.keys(files))}))`;
  assert.equal((await site.talk(agent, [read])).answer, "||PORT=2|3");
  assert.match(site.questions[0], /Secrets +may read test\.env/);
});
