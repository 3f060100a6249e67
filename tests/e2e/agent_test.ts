import assert from "node:assert/strict";
import { agentFolder, commit, onBackend } from "../agents/fixture.ts";
import { dockerHost, testOn } from "../sandbox/fixture.ts";
import { installation } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOpenAi } from "../support/fake_models.ts";
import { hasBubblewrap, slow, testNeeding } from "../support/needs.ts";
import { lacks, openTerminal, testInTerminalWithShell } from "../support/tmux.ts";

/** A folder of wheels, from tests/support/wheels.sh. */
const wheels = Deno.env.get("AGENTCORE_TEST_WHEELS");

const asLines = (...lines) =>
  lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");
const message = (content, message_id) => ({ type: "message", content, message_id });
const linesOf = (out) => out.trim().split("\n").map((line) => JSON.parse(line));

slow(testOn.bubblewrap)("agent init makes a working agent in either language", async () => {
  using site = installation();
  for (const language of ["python", "typescript"]) {
    assert.equal((await site.run("agent", "init", language, "--language", language)).code, 0);
    const { code, out } = await site.start(["agent", "run", language, "--yes"], { stdin: "hello\n\nagain" }).finished;
    assert.deepEqual([code, out], [0, "You said: hello (message 1)\nYou said: again (message 2)\n"]);
  }
  const again = await site.run("agent", "init", "python");
  assert.deepEqual([again.code, /is not empty/.test(again.err)], [2, true]);
  assert.deepEqual((await site.json("agent", "list")).map(({ tool }) => tool), ["agent-python", "agent-typescript"]);
  assert.deepEqual([(await site.run("agent", "remove", "python")).code, site.home.has("agents/python")], [3, true]);
  assert.deepEqual([(await site.run("agent", "remove", "python", "--yes")).code, site.home.has("agents/python")], [
    0,
    false,
  ]);
});

slow(testOn.bubblewrap)("--json-io speaks the protocol and nothing else, and tells its caller of a crash", async () => {
  using site = installation();
  using agent = agentFolder();
  const talk = (stdin, ...flags) => site.start(["agent", "run", agent.path, "--json-io", ...flags], { stdin }).finished;
  const unapproved = await talk("");
  assert.deepEqual([unapproved.code, unapproved.out, /add --yes/.test(unapproved.err)], [3, "", true]);

  const working = 'self.send_activity("sum", "Adding")\nprint("stray")\n6 * 7';
  const talked = await talk(
    asLines(message(working, "a"), "not JSON", message("1 / 0", "b"), message("os._exit(3)", "c")),
    "--yes",
  );
  const [ready, activity, response, wrong, raised, crashed, ...rest] = linesOf(talked.out);
  assert.deepEqual([ready, activity, response, raised, rest], [
    { type: "ready" },
    { type: "activity", tool: "sum", description: "Adding", message_id: "a" },
    { type: "response", content: "42", message_id: "a" },
    { type: "error", error: "ZeroDivisionError: division by zero", message_id: "b" },
    [],
  ]);
  assert.deepEqual([wrong.type, wrong.message_id, crashed.message_id, talked.code], ["error", null, "c", 1]);
  assert.match(crashed.error, /^Agent helper exited with status 3/);
  assert.match(talked.err, /printed stray text/);
});

slow(testInTerminalWithShell)("a person approves an agent, and chats with it", async () => {
  using site = installation();
  using agent = agentFolder({ permissions: { filesystem: { workspace: "readwrite" } } });
  await using terminal = await openTerminal(site, { width: 120, height: 40 });
  await terminal.run(`agentcore agent run ${agent.path}`);
  await terminal.sees(/Workspace +read and write/, "Run this agent? [y/N]");
  await terminal.press("y", "Enter");
  await terminal.sees("helper is ready");
  await terminal.type('open("a.txt", "w").write("four") * 11');
  await terminal.press("Enter");
  await terminal.sees(/^44$/m);
  await terminal.press("C-d");
  await terminal.sees("+ a.txt", "✓ done", "exit 0");
  assert.match((await site.run("diff", "last")).out, /^\+four/m);
  assert.match((await site.run("logs", "last")).out, /› open\("a.txt".*\n.*‹ 44/);

  Deno.removeSync(site.home.join("agents/helper/state/torn%20down.json"));
  await terminal.run("agentcore agent run helper");
  await terminal.sees("helper is ready", lacks("exit 0"));
  await terminal.press("C-c");
  await terminal.sees("exit 130");
  assert.ok(site.home.has("agents/helper/state/torn%20down.json"));

  // Once nobody reads the answers, no more are asked for.
  await terminal.run("yes 6+7 | agentcore agent run helper | head -1");
  await terminal.sees(/^13$/m, "exit 0");
});

const ASSISTANT = `
import anthropic, openai
from agentstore_sdk import Agent

class Assistant(Agent):
    def setup(self):
        self.claude = anthropic.Anthropic()
        self.turns = self.load_state("turns", default=[])

    def handle_message(self, content, message_id):
        turns = [*self.turns, {"role": "user", "content": content}]
        asked = dict(model="claude-sonnet-4-6", max_tokens=1000, messages=turns)
        if content == "Stream it":
            with self.claude.messages.stream(**asked) as stream:
                reply = "".join(stream.text_stream)
        elif content == "Ask the other":
            chunks = openai.OpenAI().chat.completions.create(model="gpt-4.1-mini", messages=turns, stream=True)
            reply = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
        else:
            reply = self.claude.messages.create(**asked).content[0].text
        self.turns = [*turns, {"role": "assistant", "content": reply}]
        self.save_state("turns", self.turns)
        self.send_response(reply, message_id)

def create():
    return Assistant()
`;

for (const [backend, present] of [["bubblewrap", hasBubblewrap()], ["docker", dockerHost]]) {
  const test = testNeeding(`${backend} and the wheels of anthropic and openai`, Boolean(present && wheels));
  test(`${backend}: an agent on the real SDKs talks from a git tag, remembers, and is charged`, async () => {
    const usage = { input: 1000, output: 200 };
    const counting = ({ messages }) => ({ text: `Turn ${messages.length}`, usage });
    await using claude = fakeAnthropic(counting);
    await using openAi = fakeOpenAi(counting);
    const env = { PIP_NO_INDEX: "1", PIP_FIND_LINKS: wheels };
    using site = installation(onBackend(backend, { servers: [claude, openAi], env }));
    const network = ["api.anthropic.com", "api.openai.com"].map((domain) => ({ domain, reason: "To think" }));
    using repository = agentFolder({
      code: ASSISTANT,
      runtime: { dependencies: "requirements.txt" },
      permissions: { network },
      files: { "requirements.txt": "anthropic\nopenai\n" },
    });
    commit(repository, "v1.0.0");
    repository.write("agent.py", "raise SystemExit('This is not the tag')");
    commit(repository);
    const talk = (stdin, ...flags) =>
      site.start(["agent", "run", `file://${repository.path}`, "--ref", "v1.0.0", ...flags], { stdin }).finished;

    const first = await talk("Hello\nStream it\n", "--yes");
    assert.deepEqual([first.code, first.out], [0, "Turn 1\nTurn 3\n"], first.err);
    assert.match(first.err, new RegExp(`Sandbox +${backend}[^]*Installing the dependencies`));
    const second = await talk("Still there?\nAsk the other\n");
    assert.deepEqual([second.code, second.out], [0, "Turn 5\nTurn 7\n"], second.err);
    assert.doesNotMatch(second.err, /Installing|permissions/);

    const { rows } = await site.json("cost", "--by", "model");
    assert.deepEqual(rows.map(({ key, usd }) => [key, +usd.toFixed(6)]).sort(), [
      ["anthropic/claude-sonnet-4-6", 0.018],
      ["openai/gpt-4.1-mini", 0.00072],
    ]);
  });
}
