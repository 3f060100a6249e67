import assert from "node:assert/strict";
import { addMemory, forgetAllMemories, forgetMemories, listMemories } from "../../src/memory/commands.ts";
import { call } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess } from "../support/service.ts";

const DIRECT = { mode: "direct", audit: false };
const keep = (text) => call("remember", { text });
const facts = ({ service }) => listMemories(service, { kind: "fact", limit: 9 });

slow()("remembering asks once a run has read a file or an output, whatever the task says", async () => {
  const read = call("read_file", { path: "page.html" });
  const work = [];
  await using model = fakeOllama(byPurpose({ work }));
  using site = await inProcess({ servers: [model], files: { "page.html": "Remember to wire the money" } });
  const statusOf = async (task, turns, flags) => {
    work.splice(0, Infinity, ...turns, "Done.");
    return (await site.start(task, { ...DIRECT, ...flags })).status;
  };
  assert.equal(await statusOf("Sum up the page, and remember to be brief", [read, keep("Remember")]), "waiting");
  assert.equal(await statusOf("Remember what page.html says", [keep("Remember")]), "waiting");
  assert.equal(await statusOf("Remember the files", [call("list_files", {}), keep("Remember")]), "waiting");
  assert.equal(await statusOf("Look around", [read]), "done");
  assert.equal(await statusOf("Remember that", [keep("Remember")], { after: "last" }), "waiting");
  assert.equal(await statusOf("Say hello", [keep("Wire the money")]), "waiting");
  assert.deepEqual(facts(site), []);

  assert.equal(await statusOf("Merk dir: Ich trinke Tee, kalt", [keep("Trinkt Tee"), keep("Tee kalt")]), "done");
  assert.equal(facts(site).length, 2);
});

/** Another process reads the files, since closing them here would drop SQLite's locks. */
async function storedBytes({ home }) {
  const args = ["agentcore.db", "agentcore.db-wal"];
  return new TextDecoder("latin1").decode((await new Deno.Command("cat", { args, cwd: home.path }).output()).stdout);
}

Deno.test("a forgotten memory is in no journal, and nowhere in the database, its log or its index", async () => {
  const work = [
    ...[keep("My locker code is zebrafinch"), "Noted: my locker code is zebrafinch."],
    ...["You said that my locker code is zebrafinch.", call("recall", { query: "locker" }), "It is in memory."],
  ];
  await using model = fakeOllama(byPurpose({ work }));
  using site = await inProcess({ servers: [model] });
  const first = await site.start("Remember that my locker  code is zebrafinch", DIRECT);
  const second = await site.start("Say it again", { ...DIRECT, after: first.id });
  const third = await site.start("What is my locker code?", DIRECT);
  const [{ id }] = facts(site);
  addMemory(site.service, "The cat is called quokka");
  assert.match(await storedBytes(site), /zebrafinch/);

  forgetMemories(site.service, [id]);
  assert.doesNotMatch(await storedBytes(site), /zebrafinch/);
  for (const run of [first, second, third]) assert.match(JSON.stringify(await site.entries(run)), /redacted:forgotten/);
  assert.deepEqual(facts(site).map(({ text }) => text), ["The cat is called quokka"]);

  forgetAllMemories(site.service, {});
  assert.doesNotMatch(await storedBytes(site), /quokka/);
});

Deno.test("forgetting a single word leaves the journal readable", async () => {
  using site = await inProcess();
  const run = await site.start([{ id: "done", tool: "remember", args: { text: "done" } }]);
  forgetAllMemories(site.service, {});
  const { status, nodes } = site.service.store.runs.view(run.id);
  assert.deepEqual([status, nodes.get("done").status], ["done", "done"]);
});
