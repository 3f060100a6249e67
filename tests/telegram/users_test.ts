import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { eventually } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { slow } from "../support/needs.ts";
import { botSite, calling } from "./site.ts";

slow()("a stranger or a group gets nothing, costs nothing and leaves nothing, until a code pairs them", async () => {
  await using site = botSite();
  const { me, telegram } = site;
  const stranger = telegram.person(987654321);
  await using daemon = await startDaemon(site);

  for (const text of ["Delete it all", "/start", "/help", "/pair", "/pair abcdefghjk", "/start abc"]) {
    stranger.say(text);
  }
  stranger.say(undefined, { caption: "Read this", document: telegram.upload("text") });
  stranger.press({ id: 1, text: "" }, { callback_data: "abcdefghjk:y" });
  me.say("What is 2+2?", { chat: { id: -5, type: "group" } });
  await me.ask("/runs", /no runs yet/);
  assert.equal(telegram.messages.length, 1);
  assert.ok(!telegram.calls.some(({ method }) => ["getFile", "answerCallbackQuery"].includes(method)));
  assert.equal(site.model.routes.length, 0);
  assert.ok(!JSON.stringify(daemon.log()).includes("987654321") && !site.home.has("workspaces"));
  using database = new DatabaseSync(site.home.join("agentcore.db"));
  assert.deepEqual(database.prepare("SELECT chat FROM telegram_updates").all().map(({ chat }) => chat), [11]);

  const [, code] = /\/pair (\w+)/.exec((await site.run("users", "pair")).out);
  await stranger.ask(`/start ${code}`, /paired with owner/);
  const second = telegram.person(44);
  second.say(`/pair ${code}`);
  await stranger.ask("What is 6*7?", /^42/);
  await site.run("users", "revoke", "owner");
  stranger.say("/help");
  await me.ask("/health", /All is well/);
  assert.deepEqual([second.inbox(), stranger.all(/Send me a task, with/)], [[], []]);
});

slow()("a user neither sees nor steers another's run, and is held to their rate", async () => {
  const projects = "projects:\n  - { name: sales, path: /nowhere, description: Weekly figures }";
  const work = calling("write_file", { path: "a.txt", content: "mine" });
  await using site = botSite({ work, home: { "projects.yaml": projects } });
  const { me, guest } = site;
  await using _ = await startDaemon(site);

  me.say("Write my diary");
  const card = await me.hear(/Allow this task/);
  const id = /run (\w+)$/.exec(card.text)[1];
  const press = guest.press(card, card.buttons[0]);
  await eventually(() => press.toast);
  for (const command of ["status", "cancel", "resume", "undo"]) await guest.ask(`/${command} ${id}`, /There is no run/);
  await guest.ask("/cancel", /which run/, { replyTo: card });
  await guest.ask("/runs", /no runs yet/);
  await guest.ask("/projects", /needs the role sudo/);
  await me.ask("/projects", /sales: Weekly figures/);
  assert.doesNotMatch(await guest.ask("/health", /All is well/), /telegram/);
  assert.deepEqual([(await site.json("show", id)).status, card.buttons.length], ["waiting", 3]);

  await guest.ask("What is 1+1?", /^2/);
  await guest.ask("What is 1+2?", /^3/);
  await guest.ask("What is 1+3?", /2 runs in the last hour/);
  assert.equal([...Deno.readDirSync(site.home.join("workspaces/guest"))].length, 1);
});

slow()("a pairing code comes with the reason why the bot would not answer it", async () => {
  await using site = botSite();
  const warning = async () => (await site.run("users", "pair")).err;
  async function warningWithToken(TELEGRAM_BOT_TOKEN, state) {
    await using daemon = await startDaemon(site, { env: { TELEGRAM_BOT_TOKEN } });
    await eventually(() => state.test(daemon.health()?.parts.telegram?.detail));
    return await warning();
  }
  assert.match(await warning(), /no daemon is running.*agentcore daemon install/);
  assert.ok((await warningWithToken("", /^off/)).includes(`is not set in ${site.home.join(".env")}`));
  assert.match(await warningWithToken("1:wrong", /401/), /not working.*Check TELEGRAM_BOT_TOKEN/);
  assert.equal(await warningWithToken(site.telegram.env.TELEGRAM_BOT_TOKEN, /@test_bot/), "");
  assert.match((await site.run("users", "pair", "somebody")).err, /The users are: .*guest/);
});

slow()("doctor says that no daemon runs, and then that Telegram refuses its token", async () => {
  await using site = botSite();
  const daemonRow = async () => (await site.json("doctor")).checks.find(({ name }) => name === "daemon");
  assert.match((await daemonRow()).detail, /not running.*agentcore daemon install/);
  await using daemon = await startDaemon(site, { env: { TELEGRAM_BOT_TOKEN: "1:wrong" } });
  await eventually(() => /401/.test(daemon.health()?.parts.telegram?.detail));
  const { status, detail } = await daemonRow();
  assert.equal(status, "warning");
  assert.match(detail, /^telegram: .*Check TELEGRAM_BOT_TOKEN/);
});
