import assert from "node:assert/strict";
import { AgentProcess } from "../../src/agents/process.ts";
import { sleep } from "../../src/base/wait.ts";
import { testOn, until } from "../sandbox/fixture.ts";
import { slow } from "../support/needs.ts";
import { agentFolder, agentSite, OBEDIENT } from "./fixture.ts";

const test = testOn.bubblewrap;
const LAST_WORDS = 'self.save_state("kept", [1, 2])\nprint("last words", file=sys.stderr)\n';

/** A clock on which a wait of `seconds` ends as soon as `isDue` says so. */
function hurrying(seconds, isDue) {
  return { now: Date.now, sleep: (ms, signal) => ms === 1000 * seconds ? untilDue(isDue, signal) : sleep(ms, signal) };
}

async function untilDue(isDue, signal) {
  while (!isDue()) await sleep(10, signal);
}

slow(test)("an agent that crashes, floods or breaks the protocol gets a clear error with its stderr", async () => {
  using site = await agentSite();
  using agent = agentFolder();
  const faults = {
    "os._exit(7)": "exited with status 7",
    "os._exit(0)": "exited with status 0",
    '[os.write(1, b"x" * 65536) for _ in iter(int, 1)]': "flooded its output.*a line is longer than the limit of 10 MB",
    '[os.write(1, b"chatter\\n" * 1000) for _ in iter(int, 1)]': "flooded its output.*more than 10000 lines",
    '[os.write(1, b"x" * 65536 + b"\\n") for _ in iter(int, 1)]': "flooded its output.*more than 25 MB",
    'print(\'{"type": "response", "content": 5}\'), time.sleep(60)': "sent a line whose content is not text",
  };
  for (const [code, fault] of Object.entries(faults)) {
    const { status, error, answers } = await site.talk(agent, [LAST_WORDS + code, "1"]);
    assert.deepEqual([status, answers], ["failed", []]);
    assert.match(error, new RegExp(`^Agent helper ${fault}.*\n[^]*last words`));
  }
  assert.deepEqual((await site.talk(agent, ['self.load_state("kept")'])).answers, ["[1, 2]"]);
});

test("stray text and an exception are reported, and the conversation goes on", async () => {
  using site = await agentSite();
  using agent = agentFolder();
  const run = await site.talk(agent, [
    'print("debug \\x1b[2J"), print("more"), print({})',
    "1 / 0",
    "input()",
    "6 * 7",
  ]);
  assert.deepEqual(run.answers.slice(1), [
    "ZeroDivisionError: division by zero",
    "EOFError: EOF when reading a line",
    "42",
  ]);
  assert.equal(run.notices.length, 1);
  assert.match(run.notices[0], /^Agent helper printed stray text.*debug \\x1b\[2J/);
  assert.match((await site.entries(run, "tool.finished"))[0].stderr, /^(?=[^]*^more$)[^]*Traceback/m);
  assert.deepEqual([run.status, run.answer], ["done", "42"]);
});

slow(test)("an agent may spawn workers, run tasks between messages, and leave a thread behind", async () => {
  using site = await agentSite();
  const code = `
import asyncio, multiprocessing, threading, time
from agentstore_sdk import Agent

class Busy(Agent):
    async def setup(self):
        self.save_state("starts", self.load_state("starts", 0) + 1)
        threading.Thread(target=time.sleep, args=[600]).start()

    async def later(self):
        await asyncio.sleep(0.05)
        self.save_state("later", True)

    async def handle_message(self, content, message_id):
        if content == "cancel":
            raise asyncio.CancelledError("gave up")
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            self.send_response(str(pool.map(abs, [-1])))
        self.task = asyncio.create_task(self.later())

create = Busy`;
  using agent = agentFolder({ code });
  const cancel = () => until(() => site.home.has("agents/helper/state/later.json")).then(() => "cancel");
  const { status, answers } = await site.talk(agent, ["work", cancel]);
  assert.deepEqual([status, answers], ["done", ["[1]", "CancelledError: gave up"]]);
  assert.equal(site.home.read("agents/helper/state/starts.json"), "1");
});

slow(test)("an agent that fails to start, or never gets ready, says so with its stderr", async () => {
  using site = await agentSite({ clock: hurrying(60, () => site.home.has("agents/slow/state/began")) });
  using broken = agentFolder({ code: "import no_such_module" });
  assert.match(
    (await site.talk(broken, ["1"])).error,
    /^Agent helper exited with status 1 before it was ready[^]*No module named 'no_such_module'$/,
  );
  const code =
    `${OBEDIENT}\nprint("warming up", file=sys.stderr)\nopen("/home/agent/state/began", "w")\ntime.sleep(600)`;
  using slow = agentFolder({ name: "slow", code });
  assert.equal((await site.talk(slow, ["1"])).error, "Agent slow was not ready after 60 s, and was ended.\nwarming up");
});

Deno.test("stderr that is read only after an agent was ended is kept, up to the limit on floods", async () => {
  const heard = [];
  const process = new AgentProcess({
    id: "late",
    limits: { max_duration: 20, max_session_duration: 3600 },
    clock: hurrying(20, () => true),
    signal: new AbortController().signal,
    async exec({ signal, onStderr }) {
      await until(() => signal.aborted);
      for (const size of [10, 26 * 2 ** 20, 10]) onStderr(new Uint8Array(size));
      throw signal.reason;
    },
    onStderr: (bytes) => heard.push(bytes.length),
  });
  await assert.rejects(process.ready(), /was not ready after 20 s/);
  assert.deepEqual(heard, [10]);
});

test("an agent that overruns a message is ended in the middle of saving, and its state stays whole", async () => {
  using site = await agentSite({ clock: hurrying(123, () => site.home.has("agents/helper/state/big.json")) });
  using agent = agentFolder({ runtime: { resources: { max_duration: 123 } } });
  const { error } = await site.talk(agent, [`${LAST_WORDS}while True: self.save_state("big", "x" * 3_000_000)\n0`]);
  assert.equal(error, "Agent helper took more than 123 s for a message (max_duration), and was ended.\nlast words");
  assert.equal(JSON.parse(site.home.read("agents/helper/state/big.json")).length, 3_000_000);
});

slow(test)("at the end of its time, or at Ctrl-C, an idle agent gets to tear down", async () => {
  let idle = false;
  using site = await agentSite({ clock: hurrying(456, () => idle) });
  const wait = (then) => (ended) =>
    new Promise((resolve) => (ended.addEventListener("abort", () => resolve()), then()));
  using timed = agentFolder({ name: "timed", runtime: { resources: { max_session_duration: 456 } } });
  const { error } = await site.talk(timed, ["1", wait(() => idle = true)]);
  assert.equal(error, "Agent timed reached the limit of 456 s for a conversation (max_session_duration).");

  using agent = agentFolder();
  const stop = new AbortController();
  const run = await site.talk(agent, [wait(() => stop.abort())], { signal: stop.signal });
  assert.equal(run.status, "interrupted");
  for (const id of ["timed", "helper"]) assert.ok(site.home.has(`agents/${id}/state/torn%20down.json`), id);
  await assert.rejects(site.resume(run), /was a conversation, which cannot go on/);
});

slow(test)("a second conversation with an agent waits for the first, so that no update is lost", async () => {
  using site = await agentSite();
  using agent = agentFolder();
  const add = 'self.save_state("n", self.load_state("n", 0) + 1)\nself.load_state("n")';
  let [second, waiting] = [undefined, false];
  const first = await site.talk(agent, [async () => {
    second = site.talk(agent, [add], { onEntry: (entry) => waiting ||= /^Waiting for helper/.test(entry.text) });
    await until(() => waiting);
    return add;
  }]);
  assert.deepEqual([first.answers, (await second).answers], [["1"], ["2"]]);
});
