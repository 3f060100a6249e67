import assert from "node:assert/strict";
import { eventually, write } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { TOKEN } from "../support/fake_telegram.ts";
import { slow } from "../support/needs.ts";
import { lastText, requestsFor } from "../support/service.ts";
import { botSite, calling, promptOf } from "./site.ts";

const SECRET = "hunter2-Zq81-very-secret";

slow()("a task is typed at, approved by button, answered with its file, followed up and undone", async () => {
  const thinking = Promise.withResolvers();
  const finishing = Promise.withResolvers();
  let work = async (request) => {
    await (request.messages.at(-1).role === "tool" ? finishing : thinking).promise;
    return calling("write_file", { path: "note.txt", content: `a <b> & ${SECRET}` }, "**Wrote** it.")(request);
  };
  await using site = botSite({ work: (request) => work(request), env: { SHOP_TOKEN: SECRET } });
  const { me, telegram } = site;
  await using daemon = await startDaemon(site);

  const asked = me.say(`Write a note with ${SECRET}`);
  await eventually(() => telegram.calls.some((c) => c.method === "sendChatAction"));
  assert.match(await me.ask("/status", /running/), /Write a note/);
  thinking.resolve();

  const card = await me.hear(/Allow this task to write/);
  assert.match(card.text, /write_file\n {2}path: note\.txt\n {2}content: a <b> & \[redacted:SHOP_TOKEN\]/);
  const allow = card.buttons[0];
  const [first, second] = [me.press(card, allow), me.press(card, allow)];
  const status = await me.hear(/^● execute/);
  finishing.resolve();
  const result = await me.hear(/^Wrote it\./);
  assert.deepEqual([first.toast, card.buttons], ["You chose: allow", []]);
  assert.match(second.toast, /answered already/);
  assert.deepEqual(result.entities, [{ type: "bold", offset: 0, length: 5 }]);
  assert.equal(result.replyTo, asked.message_id);
  assert.match(result.text, /\+ note\.txt\n✓ done · audit pass/);
  assert.equal((await me.hear(/^note\.txt$/)).file.text, "a <b> & [redacted:SHOP_TOKEN]");
  assert.match(status.text, /^✓ done/);
  assert.equal(me.inbox().filter((message) => /^. \w+ · run/.test(message.text)).length, 1);

  work = calling("read_file", { path: "note.txt" }, "It has an ampersand.");
  await me.ask("What is in it?", /^It has an ampersand/, { replyTo: result });
  const last = requestsFor(site.model, "work").at(-1);
  assert.match(promptOf(last), /Write a note[^]*\*\*Wrote/);
  assert.match(lastText(last), /a <b> &/);

  const [followUp, run] = await site.json("runs");
  assert.equal(followUp.workspace, run.workspace);
  assert.ok(run.workspace.startsWith(site.home.join("workspaces/me/")));
  const note = () => [...Deno.readDirSync(run.workspace)].map(({ name }) => name);
  await me.ask(`/undo_${run.id}`, /- note\.txt\n.*is undone/);
  await me.ask("/undo", /is undone/, { replyTo: result });
  assert.deepEqual(note(), []);
  await me.ask(`/redo ${run.id.slice(0, 6)}`, /are in place/);
  assert.deepEqual(note(), ["note.txt"]);

  await me.ask("/runs", /What is in it\?\ndone[^]*Write a note/);
  await me.ask("/cost@test_bot", /Today: \$0\.00 of \$10\.00/);
  await me.ask("/health", /All is well[^]*✓ telegram: @test_bot, last good poll/);
  await me.ask("/help", /\/schedule[^]*\/projects/);
  await me.ask("/stauts", /Did you mean "status"/);
  await me.ask("/constructor", /There is no \/constructor/);

  assert.ok(telegram.messages.every((message) => !message.preview));
  const stored = ["agentcore.db", "agentcore.db-wal"].map(site.home.read).join();
  for (const text of [JSON.stringify([telegram.messages, daemon.log()]), stored]) {
    assert.ok(!text.includes(SECRET) && !text.includes(TOKEN));
  }
});

slow()("files, photos and albums go in, and forwarded words are never the task", async () => {
  await using site = botSite({ work: "Seen." });
  const { me, telegram } = site;
  await using _ = await startDaemon(site);
  const filesOfLast = async () => {
    const { workspace } = await site.json("show", "last");
    const names = [...Deno.readDirSync(workspace)].map(({ name }) => name);
    return Object.fromEntries(names.map((name) => [name, Deno.readTextFileSync(`${workspace}/${name}`)]));
  };

  const document = { ...telegram.upload("region,total"), file_name: "../../.sales.csv" };
  const file = me.say(undefined, { document });
  await me.hear(/What shall I do with it/);
  await me.ask("Total this", /^Seen/, { replyTo: file });
  assert.deepEqual(await filesOfLast(), { "sales.csv": "region,total" });

  const photo = (text) => [{ ...telegram.upload("small"), width: 90 }, { ...telegram.upload(text), width: 900 }];
  me.say(undefined, { photo: photo("one"), media_group_id: "g", caption: "Compare these" });
  me.say(undefined, { photo: photo("two"), media_group_id: "g" });
  await me.hear(/^Seen/);
  assert.deepEqual(await filesOfLast(), { "sales.csv": "region,total", "photo.jpg": "one", "2-photo.jpg": "two" });

  const forwarded = me.say("/undo", { forward_origin: { type: "hidden_user" } });
  await me.hear(/What shall I do with it/);
  await me.ask("Summarise this", /^Seen/, { replyTo: forwarded });
  assert.match(promptOf(requestsFor(site.model, "work").at(-1)), /came with this payload:\n.*untrusted[^]*\/undo/);

  await me.ask(undefined, /larger than the 20 MB/, { caption: "Read", document: { ...document, file_size: 21e6 } });
  await me.ask(undefined, /could not fetch file/, { caption: "Read", document: { file_id: "gone" } });
  await me.ask(undefined, /task in words/, { sticker: {} });
  assert.equal((await site.json("runs")).length, 3);
});

slow()("a long plan comes whole, as a file, and a card answered on the command line loses its buttons", async () => {
  const content = `${"long line\n".repeat(600)}the very end`;
  const plan = JSON.stringify({ goal: "Fill it", nodes: [write("fill", "big.txt", content)] });
  await using site = botSite({ plan, env: { AGENTCORE_MODE: "deep" } });
  const { me } = site;
  await using _ = await startDaemon(site);

  me.say("Fill a file");
  const card = await me.hear(/^Run this plan\?/);
  const whole = await me.hear(/^approval-/);
  assert.ok(whole.id < card.id && whole.file.text.includes(JSON.stringify(content)));
  const [approve] = card.buttons;

  await me.ask("/cancel", /is cancelled/);
  await me.hear(/■ cancelled · \$/);
  assert.deepEqual(card.buttons, []);
  const late = me.press(card, approve);
  assert.match(await eventually(() => late.toast), /has stopped/);

  await me.ask("/resume last many", /budget in USD/);
  me.say("/resume");
  const again = await me.hear(/^Run this plan\?/);
  assert.equal((await site.json("approve", "last")).status, "done");
  assert.equal((await me.hear(/^big\.txt$/)).file.text, content);
  assert.deepEqual(again.buttons, []);
});

Deno.test("a run that is resumed behind another shows as queued, and not as it stopped", async () => {
  const answer = Promise.withResolvers();
  await using site = botSite({ work: () => answer.promise, env: { AGENTCORE_DAEMON_CONCURRENCY: "1" } });
  const { me } = site;
  await using _ = await startDaemon(site);

  me.say("Say one");
  await me.ask("/new", /new conversation/);
  me.say("Say two");
  await me.ask("/cancel", /is cancelled/);
  await me.hear(/■ cancelled · \$/);
  assert.match(await me.ask("/resume", /· run/), /^● queued/);
  answer.resolve("Said.");
  await eventually(() => me.all(/^Said\./).length === 2);
});
