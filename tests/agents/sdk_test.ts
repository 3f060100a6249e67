/** Both SDKs play the same vectors. A message is a list of calls to make, and `report` answers with the last result. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { testNeeding, works } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import vectors from "./sdk_vectors.json" with { type: "json" };

const SDK = join(import.meta.dirname, "../../sandbox/guest/sdk");

const PYTHON = `
import json, sys
sys.path.insert(0, ${JSON.stringify(SDK)})
from agentstore_sdk import Agent, serve

class Player(Agent):
    def __init__(self):
        self.result = None
    def setup(self):
        self.send_activity("hook", "setup")
    async def handle_message(self, content, message_id):
        for name, *args in json.loads(content):
            if name == "print":
                print(*args, end="", flush=True)
            elif name == "report":
                self.send_response(json.dumps(self.result), message_id)
            else:
                self.result = getattr(self, name)(*args)
    def teardown(self):
        self.send_activity("hook", "teardown")

serve(Player)`;

const TYPESCRIPT = `
import { Agent, serve } from ${JSON.stringify(`file://${SDK}/agentstore_sdk.ts`)};

class Player extends Agent {
  setup() { this.sendActivity("hook", "setup"); }
  async handleMessage(content, messageId) {
    await null;
    for (const [name, ...args] of JSON.parse(content)) {
      if (name === "print") Deno.stdout.writeSync(new TextEncoder().encode(args[0]));
      else if (name === "report") this.sendResponse(JSON.stringify(this.result ?? null), messageId);
      else this.result = this[name.replace(/_(.)/, (_, letter) => letter.toUpperCase())](...args);
    }
  }
  teardown() { this.sendActivity("hook", "teardown"); }
}

await serve(() => new Player());`;

async function play(program, ...args) {
  using state = tempFolder();
  const messages = vectors.map(({ calls }, index) => (
    { type: "message", content: JSON.stringify(calls).replaceAll("$ID", `m${index}`), message_id: `m${index}` }
  ));
  const input = [...messages, { type: "shutdown" }, messages[0]].map((line) => `${JSON.stringify(line)}\n`);
  const env = { AGENT_STATE_DIR: state.path };
  const child = new Deno.Command(program, { args, env, stdin: "piped", stdout: "piped", stderr: "null" }).spawn();
  await new Blob(input).stream().pipeTo(child.stdin);
  const { code, stdout } = await child.output();
  const lines = new TextDecoder().decode(stdout).split("\n").filter(Boolean)
    .map((line) => line.startsWith("{") ? JSON.parse(line) : line)
    .map((line) => "value" in (vectors[line.message_id?.slice(1)] ?? {}) ? { value: JSON.parse(line.content) } : line);

  const hook = (description) => ({ type: "activity", tool: "hook", description, message_id: null });
  const expected = vectors.flatMap(({ lines, value }, index) =>
    lines?.map((line) => typeof line === "string" ? line : { message_id: `m${index}`, ...line }) ?? { value }
  );
  assert.deepEqual(lines, [hook("setup"), { type: "ready" }, ...expected, hook("teardown")]);
  assert.equal(code, 0);
  const files = [...Deno.readDirSync(state.path)].map(({ name }) => name);
  assert.deepEqual(files.sort(), vectors.flatMap(({ files = [] }) => files).sort());
}

testNeeding("Python", works("python3", "-V"))(
  "the Python SDK plays the vectors",
  () => play("python3", "-B", "-c", PYTHON),
);

Deno.test("the TypeScript SDK plays the vectors", () => play(Deno.execPath(), "eval", "--no-config", TYPESCRIPT));
