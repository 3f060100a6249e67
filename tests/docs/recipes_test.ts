/** Runs the worked examples of the guides as they are written, with a scripted model. */
import assert from "node:assert/strict";
import { call, eventually, installation, PASS, testWithShell } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { fakeTelegram } from "../support/fake_telegram.ts";
import { hasBubblewrap, slow, testNeeding, works } from "../support/needs.ts";
import { byPurpose, lastText, requestsFor } from "../support/service.ts";
import { serve } from "../support/web.ts";
import { blocksIn, commandsIn, inShell, PAGES, read } from "./manual.ts";

const testWithPython = testNeeding("bubblewrap and Python", hasBubblewrap() && works("python3", "-V"));

const recipe = (title) => PAGES.flatMap((page) => read(page).split("\n## ")).find((part) => part.startsWith(title));
const turnsIn = ({ messages }) => messages.filter(({ role }) => role === "assistant").length;

slow(testWithPython)("a scheduled project command reports only changes", async () => {
  const text = recipe("Hear only of changes");
  const [add, run, tick] = commandsIn(text);
  using site = installation({ home: { "projects.yaml": blocksIn(text, "yaml")[0] } });
  const stock = (plums) => site.user.write("shop/stock.py", `print("apples 3\\nplums ${plums}")`);
  stock(9);
  assert.match(
    await inShell(site, add, run, run, tick),
    /Nothing has changed[^]*\n\*\*shop-stock\*\*\n\napples 3\nplums 9\n$/,
  );
  stock(2);
  assert.match(await inShell(site, run, tick), /\n\*\*shop-stock\*\*\n\n```diff\n- plums 9\n\+ plums 2\n```\n$/);
});

slow()("a table from Telegram is totalled by a local model, and no other sees it", async () => {
  const text = recipe("Send a table");
  const [localOnly, daemon, pair] = commandsIn(text);
  const work = [call("write_file", { path: "totals.csv", content: "EMEA,30\n" }), "EMEA has 30."];
  await using ollama = fakeOllama(byPurpose({ work, audit: PASS }));
  await using claude = fakeAnthropic([]);
  await using telegram = fakeTelegram();
  using site = installation({ servers: [ollama, claude, telegram] });
  const printed = await inShell(site, localOnly, pair, "agentcore doctor");
  assert.match(printed, /✓ +local only/);
  assert.equal(daemon, "agentcore daemon &");
  await using _ = await startDaemon(site);

  const me = telegram.person(11);
  await me.ask(/\/pair \w+/.exec(printed)[0], /paired/);
  const document = { ...telegram.upload("region,amount\nEMEA,10\nEMEA,20\n"), file_name: "sales.csv" };
  me.say(undefined, { document, caption: /caption "(.*)"/.exec(text)[1] });
  me.press(await me.hear(/^Allow/), "allow");
  assert.equal((await me.hear(/^totals\.csv$/)).file.text, "EMEA,30\n");
  assert.match(lastText(ollama.requests[0]), /EMEA,20/);
  assert.equal(claude.requests.length, 0);
});

slow(testWithShell)("a test is fixed for at most a dollar, though the run is killed midway", async () => {
  const [run, ...rest] = commandsIn(recipe("Fix a test"));
  const runTest = call("shell", { command: "sh test.sh" });
  const turns = [runTest, call("edit_file", { path: "sum.sh", old: "-", new: "+" }), runTest, "Fixed."];
  const work = (request) => claude.requests.length === 2 ? { text: "Now", ending: "stall" } : turns[turnsIn(request)];
  await using claude = fakeAnthropic(byPurpose({ work, audit: PASS }));
  const files = { "sum.sh": "echo $((2 - 3))\n", "test.sh": '[ "$(sh sum.sh)" = 5 ] || { echo FAILED; exit 1; }' };
  using site = installation({ servers: [claude], files });

  const killed = inShell(site, `${run} &`, "until [ -e ~/stalled ]; do sleep 0.02; done", "kill -9 $!");
  await eventually(() => claude.requests.length === 2).finally(() => site.user.write("stalled", ""));
  assert.match(await killed, /Exit status 1 FAILED/);
  const printed = await inShell(site, ...rest, "agentcore cost");
  assert.match(printed, /audit pass[^]*\+echo \$\(\(2 \+ 3\)\)[^]*Total +~\$0\.\d/);
  assert.deepEqual(requestsFor(claude, "work").map(turnsIn), [0, 1, 1, 2, 3]);
});

slow(testWithShell)("a folder is sorted and put back, and everyone is told of moves, not deletions", async () => {
  const [run, diff, undo] = commandsIn(recipe("Sort a folder"));
  const sort = call("shell", { command: 'for f in *; do mkdir -p "${f##*.}"; mv "$f" "${f##*.}"; done' });
  await using ollama = fakeOllama(byPurpose({ work: [sort, "Sorted."], audit: PASS }));
  using site = installation({ servers: [ollama], files: { "a.jpg": "\0a", "b.txt": "b" } });
  const printed = await inShell(site, run, diff, undo, "find . -mindepth 1 | sort");
  assert.match(printed, /Sorted\.\n> a\.jpg → jpg\/a\.jpg\n> b\.txt → txt\/b\.txt\n✓ done[^]*rename to jpg\/a\.jpg/);
  assert.match(printed, /> jpg\/a\.jpg → a\.jpg\n[^]*Undone.*\n\.\/a\.jpg\n\.\/b\.txt\n$/);
  assert.match(lastText(requestsFor(ollama, "audit")[0]), /# Changed files\nmoved, unchanged: a\.jpg -> jpg/);
});

slow()("five pages are compared, and only the write-up is done again", async () => {
  const [run, show, rewind] = commandsIn(recipe("Compare pages"));
  await using web = serve(({ url }) => new Response(`It costs $${url.at(-1)}0.`));
  const pages = [1, 2, 3, 4, 5].map((n) => ({ id: `page${n}`, tool: "http_fetch", args: { url: web.url + n } }));
  const needs = pages.map(({ id }) => id);
  const writeup = { id: "writeup", prompt: "Compare page1 with the others", tools: ["write_file"], needs };
  const work = (request) =>
    turnsIn(request) > 0 ? "Compared." : call("write_file", {
      path: "comparison.md",
      content: `${lastText(request).match(/\$\d0|one table$/g)}`,
    });
  const plan = JSON.stringify({ goal: "Compare", network: [web.host], nodes: [...pages, writeup] });
  await using claude = fakeAnthropic(byPurpose({ plan, work, audit: PASS }));
  using site = installation({ servers: [claude], files: { "urls.txt": pages.map(({ args }) => args.url).join("\n") } });

  const refused = await inShell(site, `${run} || [ $? = 1 ]`);
  assert.match(refused, /A private address needs[^]*● execute/);
  await inShell(site, /Try again with: (.*)/.exec(refused)[1]);
  assert.equal(site.workspace.read("comparison.md"), "$10,$20,$30,$40,$50");
  const printed = await inShell(site, show, rewind);
  assert.match(printed, /● execute\n( +✓ page\d: kept\n){5}/);
  assert.deepEqual([site.workspace.read("comparison.md").slice(-13), web.requests.length], ["$50,one table", 5]);
  assert.match(lastText(requestsFor(claude, "audit")[1]), /# Task[^#]*as one table/);
});
