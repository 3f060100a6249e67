import assert from "node:assert/strict";
import { eventually } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { fakeTelegram, TOKEN } from "../support/fake_telegram.ts";
import { slow } from "../support/needs.ts";
import { Rejection } from "../support/script.ts";
import { botSite, calling } from "./site.ts";

slow()(
  "killed between an update and its reply, it loses no task, starts none twice, and old buttons work",
  async () => {
    await using site = botSite({
      work: calling("write_file", { path: "a.txt", content: "a" }),
      telegram: { webhook: true },
    });
    const { me, telegram } = site;

    // Sent while the daemon is down, and never acknowledged by the first one, which cannot reply either.
    me.say("Write a file");
    const dead = Promise.withResolvers();
    let replying = false;
    const release = telegram.intercept(async ({ method, params }) => {
      replying ||= method === "sendMessage";
      if (method !== "sendMessage" && !params.offset) return;
      await dead.promise;
      throw new Rejection(502, "Bad Gateway");
    });
    await using first = await startDaemon(site);
    await eventually(() => replying);
    await first.kill();
    release();
    dead.resolve();
    assert.equal(telegram.unconfirmed().length, 1);

    await using second = await startDaemon(site);
    const card = await me.hear(/Allow this task/);
    await me.ask("/status", /waiting/);
    await second.kill();

    me.press(card, "allow");
    await using _ = await startDaemon(site);
    await me.hear(/^a\.txt$/);
    assert.deepEqual((await site.json("runs")).map(({ status }) => status), ["done"]);
    assert.deepEqual([me.all(/Allow this task/).length, me.all(/^Finished/).length], [1, 1]);
  },
);

slow()("floods, outages and refused styles delay a long answer, and lose none of it", async () => {
  const words = Array.from({ length: 900 }, (_, n) => `**w${n}** 👨‍👩‍👧`).join(" ").slice(0, 12_000).replace(/ \S*$/, "");
  const huge = "line of text\n".repeat(1200).trim();
  await using site = botSite({ work: [words, huge], telegram: { burst: 3 } });
  const { me, guest, telegram } = site;
  let outages = 1;
  telegram.intercept(({ params }) => {
    if (params.text?.startsWith("w0") && outages-- > 0) throw new Rejection(502, "Bad Gateway");
    if (params.entities?.length) throw new Rejection(400, "Bad Request: can't parse entities");
  });
  await using _ = await startDaemon(site);

  me.say("Say many words");
  await me.hear(new RegExp(`${words.match(/w\d+/g).at(-1)}\\b`));
  const pieces = me.inbox().map(({ text }) => text);
  assert.ok(pieces.length > 1);
  assert.ok(pieces.join("").startsWith(words.replaceAll("**", "")));

  for (let n = 0; n < 4; n++) guest.say("/help");
  me.say("Say even more");
  assert.equal((await me.hear(/^answer\.md$/)).file.text, huge);
  await eventually(() => guest.inbox().length === 4);
  assert.ok(telegram.calls.some(({ status }) => status === 429));
});

slow()("a second poller and a wrong token show in the health, and a new token restarts the bot", async () => {
  await using telegram = fakeTelegram();
  const dotenv = (token) => `TELEGRAM_API_ROOT=${telegram.url}\nTELEGRAM_BOT_TOKEN=${token}\n`;
  const wrong = "7000000002:AAWrongTokenOfAnotherBot0123456789ab";
  const unset = { TELEGRAM_API_ROOT: "", TELEGRAM_BOT_TOKEN: "" };
  await using site = botSite({ home: { ".env": dotenv(wrong) }, env: unset });
  const me = telegram.person(11);
  await using daemon = await startDaemon(site);
  const health = async () => (await (await fetch(`${daemon.url}/api/health`)).json()).ok;
  const logged = (pattern) => eventually(() => daemon.log().some(({ detail }) => pattern.test(detail)));

  await logged(/401.*Check TELEGRAM_BOT_TOKEN/);
  assert.equal(await health(), false);
  site.home.write(".env", dotenv(TOKEN));
  await me.ask("/health", /All is well/);

  await eventually(() => telegram.calls.findLast(({ method }) => method === "getUpdates").params.timeout > 0);
  await (await fetch(`${telegram.url}/bot${TOKEN}/getUpdates`, { method: "POST" })).text();
  await logged(/409.*Another program/);
  telegram.renumber(5);
  await me.ask("/health", /All is well/);
  assert.ok(![wrong, TOKEN].some((token) => JSON.stringify(daemon.log()).includes(token)));
});
