import assert from "node:assert/strict";
import { listRuns, viewRun } from "../../src/service/history.ts";
import { call, eventually } from "../support/agentcore.ts";
import { fakePage } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { lastText, requestsFor } from "../support/service.ts";
import { botSite, calling, daemonHere, promptOf, USERS } from "./site.ts";

const runsOf = ({ service }) => listRuns(service, { limit: 99 }).reverse().map(({ id }) => viewRun(service, id));
const lastPrompt = (site) => promptOf(requestsFor(site.model, "work").at(-1));

slow()("a chat is one conversation in one folder until /new, and small talk is one unaudited message", async () => {
  await using site = botSite({ work: ["Which city?", "Sunny.", "Hello.", "Still sunny."] });
  await using daemon = await daemonHere(site.environment);
  const { me } = site;

  await me.ask("How is the weather?", /city/);
  await me.ask("Lisbon", /Sunny/);
  assert.match(lastPrompt(site), /How is the weather[^]*Which city\?[^]*Lisbon/);
  assert.deepEqual(me.inbox().map(({ text }) => text), ["Which city?", "Sunny."]);
  await me.ask("/new", /new conversation/);
  await me.ask("Hi", /Hello/);
  assert.doesNotMatch(lastPrompt(site), /Lisbon/);
  await me.ask("And tomorrow?", /Still/, { replyTo: me.inbox()[1] });
  assert.match(lastPrompt(site), /Lisbon/);

  const folders = runsOf(daemon).map(({ workspace }) => workspace);
  assert.deepEqual(folders.map((folder) => folder === folders[0]), [true, true, false, true]);
  assert.deepEqual(requestsFor(site.model, "audit"), []);
});

slow()("a file belongs to the words after it, and the pieces of a paste are one task", async () => {
  await using site = botSite({ work: "Seen." });
  await using daemon = await daemonHere(site.environment);
  const pieces = ["a".repeat(4096), "b ".repeat(1500).trim(), "Sum this up"];
  site.me.say(undefined, { document: { ...site.telegram.upload("1,2"), file_name: "sales.csv" } });
  for (const piece of pieces) site.me.say(piece);
  await site.me.hear(/^Seen/);
  assert.deepEqual(
    runsOf(daemon).map(({ request, workspace }) => [request.task, request.files[0].replace(workspace, "")]),
    [
      [`${pieces[0]}${pieces[1]}\n${pieces[2]}`, "/sales.csv"],
    ],
  );
  assert.equal(site.me.inbox().length, 1);
});

slow()("a message during a run steers it, and one that its model never heard is the next task", async () => {
  const [first, second] = [Promise.withResolvers(), Promise.withResolvers()];
  const turns = [first.promise, second.promise];
  await using site = botSite({ work: () => turns.shift() ?? "Noted." });
  await using daemon = await daemonHere(site.environment);
  const { me } = site;
  const steer = async (text, turn) => {
    await eventually(() => requestsFor(site.model, "work").length === turn);
    me.say(text);
    await eventually(() => runsOf(daemon)[0].messages.includes(text));
  };

  me.say("List the files");
  await steer("In French", 1);
  first.resolve(call("list_files", {}));
  await steer("And thanks", 2);
  second.resolve("Rien.");
  await me.hear(/^Noted/);
  const told = requestsFor(site.model, "work").map(lastText);
  assert.equal(told.length, 3);
  assert.match(promptOf(requestsFor(site.model, "work")[1]), /The user adds: In French/);
  assert.match(told[2], /And thanks/);
});

slow()("a question is answered by button or in words, and other words wait for a card", async () => {
  const question = call("ask_user", { question: "Which city?", options: ["Lisbon", "Porto"] });
  const work = [question, question, call("write_file", { path: "a.txt", content: "a" }), "Done."];
  await using site = botSite({ work });
  await using daemon = await daemonHere(site.environment);
  const { me } = site;

  me.say("Plan a trip");
  me.press(await me.hear(/^Which city\?/), "Porto");
  await me.hear(/^Which city\?/);
  me.say("Faro");
  const card = await me.hear(/^Allow this task/);
  await me.ask("Keep it short", /answered the card above/);
  me.press(card, "allow");
  await me.hear(/^Done/);
  assert.match(lastPrompt(site), /Porto[^]*Faro[^]*Keep it short/);
  assert.equal(runsOf(daemon).length, 1);
});

slow()("a private address gets a card with buttons, unless allow_hosts names it", async () => {
  await using asked = fakePage("from the printer");
  await using allowed = fakePage("from the server");
  const plan = [asked, allowed].map(({ host, url }) =>
    JSON.stringify({ goal: "Fetch", network: [host], nodes: [{ id: "get", tool: "http_fetch", args: { url } }] })
  );
  await using site = botSite({ plan, home: { "config.yaml": `${USERS}allow_hosts: ["${allowed.host}"]` } });
  await using _ = await daemonHere(site.environment);
  const { me } = site;

  me.say(`Fetch ${asked.url}`);
  me.press(await me.hear(/^Run this plan\?[^]*needs a card of its own/), "run it");
  me.press(await me.hear(new RegExp(`^Allow connections to ${asked.host}`)), "allow");
  await me.hear(/^from the printer/);

  me.say(`Fetch ${allowed.url}`);
  const card = await me.hear(/^Run this plan\?/);
  assert.doesNotMatch(card.text, /card of its own/);
  me.press(card, "run it");
  await me.hear(/^from the server/);
});

slow()("the cards that only a person at hand is shown come too: a project, a permission and a limit", async () => {
  const permission = call("request_permission", { reason: "To read it", hosts: ["example.test"] });
  const looks = [1, 2].map((n) => call("calculate", { expression: `${n} + 1` }));
  const projects = ["a", "b"].map((name) => `  - { name: ${name}, path: /nowhere, triggers: [report] }`).join("\n");
  await using site = botSite({
    work: [permission, ...looks, "Half way.", "Done."],
    home: { "config.yaml": `${USERS}max_steps: 3`, "projects.yaml": `projects:\n${projects}` },
  });
  await using _ = await daemonHere(site.environment);
  const { me } = site;

  me.say("Write the report");
  me.press(await me.hear(/^Which project/), "none of them");
  me.press(await me.hear(/^Allow this for the rest/), "allow");
  me.press(await me.hear(/reached a limit/), "go on");
  await me.hear(/^Done/);
});

slow()("a user without the role sudo is not offered jobs", async () => {
  await using site = botSite({ work: calling("schedule", { action: "add", when: "in 1h", reminder: "Tea" }) });
  await using _ = await daemonHere(site.environment);
  await site.guest.ask("Remind me", /^Finished/);
  assert.match(lastPrompt(site), /schedule is not granted/);
});
