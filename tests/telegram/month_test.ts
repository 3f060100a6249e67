/** A month with the bot, on a simulated clock. With AGENTCORE_TEST_SHOW_CHAT=1 it prints the chat, to be read. */
import assert from "node:assert/strict";
import { isActive } from "../../src/service/history.ts";
import { advanceJobs, jobHistory, pendingNotices } from "../../src/service/jobs.ts";
import { call, eventually } from "../support/agentcore.ts";
import { COMPARE, fakePage, hurried, whatIsNew } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { lastText, requestsFor } from "../support/service.ts";
import { botSite, daemonHere, promptOf } from "./site.ts";

const DAY_MS = 86_400_000;

/** Stands for a model. It can answer only from what it is sent, so it shows what the conversation has kept. */
function worker(request) {
  const [last, all] = [request.messages.at(-1), promptOf(request)];
  if (/Before: /.test(last.text)) return whatIsNew(request);
  if (last.role === "tool") {
    return /dentist/.test(last.text) ? "I will remind you." : /^Removed/.test(last.text) ? "Stopped." : "Saved.";
  }
  const task = last.text.split("\n").at(-1);
  if (/trip$/.test(task)) return "Which city?";
  if (/Lisbon$/.test(task) && /Which city/.test(all)) {
    return call("write_file", { path: "trip.txt", content: "Lisbon" });
  }
  if (/Remind me/.test(task)) {
    return call("schedule", { action: "add", when: "tomorrow at 9", reminder: "Call the dentist" });
  }
  if (/Stop watching/.test(task)) return call("schedule", { action: "remove", name: "news" });
  return /Where was I going/.test(task) && /Lisbon/.test(all) && /holds: trip\.txt/.test(last.text)
    ? "To Lisbon."
    : "I do not know.";
}

slow()("a month: a conversation, a reminder, a watched page, an outage, a backup and a restore", async () => {
  await using page = fakePage("#A #B, as of day 0");
  const task = `Tell me what is new on ${page.url}`;
  const adding = { action: "add", name: "news", when: "every morning at 7", task, notify: "change" };
  const plan = [
    { goal: "Watch the page", nodes: [{ id: "add", tool: "schedule", args: adding }] },
    {
      goal: "Tell what is new",
      network: [page.host],
      nodes: [{ id: "page", tool: "http_fetch", args: { url: page.url } }, COMPARE],
    },
  ].map((plan) => JSON.stringify(plan));
  await using site = botSite({ work: worker, plan, telegram: { burst: 200 } });
  const { me } = site;
  const start = new Date(2027, 2, 1, 12).getTime();
  let now = start;
  const clock = { now: () => now, sleep: hurried };
  let daemon = await daemonHere(site.environment, clock);
  await using _ = { [Symbol.asyncDispose]: () => daemon[Symbol.asyncDispose]() };

  const chat = [];
  const log = (who, text) => chat.push(`${new Date(now).toString().slice(4, 10)} ${who}: ${text}`);
  let read = 0;
  const readChat = () =>
    me.inbox().slice(read, read = me.inbox().length).forEach(({ text, file }) =>
      log("bot", file ? `[${file.name}]` : text)
    );
  async function say(text, ...replies) {
    log("me", text);
    me.say(text);
    for (const [pattern, button] of replies) {
      const message = await me.hear(pattern);
      readChat();
      if (button) log("me", `[${button}]`), me.press(message, button);
    }
  }
  async function passTo(day, hour) {
    now = new Date(2027, 2, day, hour).getTime();
    const { service } = daemon;
    // The daemon looks at the clock once a second. Looking for it as well only saves that wait.
    await eventually(async () => {
      await advanceJobs(service);
      const isBusy = jobHistory(service, { limit: 1 }).some(({ run, outcome, status }) =>
        outcome === "run" && (run ? isActive(service, run) : !status)
      );
      return !isBusy && (await advanceJobs(service)).entries.length === 0 && pendingNotices(service, 3).length === 0;
    });
    readChat();
  }

  await say("Help me note down a trip", [/city/]);
  await say("Lisbon", [/^Allow/, "allow"], [/^trip\.txt$/]);
  await say("Remind me tomorrow at 9 to call the dentist", [/^Add the job/, "add it"], [/^I will/]);
  await say(`Every morning at 7, tell me what is new on ${page.url}`, [/^Add the job/, "add it"], [/^Scheduled/]);

  const pages = {
    5: "#C #A #B",
    8: "#C #A #B, with a new footer",
    11: undefined,
    14: "#C #A #B, with a new footer",
    19: "#D #C #A #B",
    27: "#E #D #C",
  };
  for (let day = 2; day <= 31; day++) {
    if (day in pages) page.text = pages[day];
    if (day === 19) {
      // The home is backed up while the daemon runs, and then lost. The daemon is down at 7, and catches up when it is
      // back, with its home restored at another path.
      const file = site.user.join("backup.tar.gz");
      assert.equal((await site.run("backup", file)).code, 0);
      assert.match((await site.run("restore", file, "--yes")).err, /A daemon is running/);
      await daemon[Symbol.asyncDispose]();
      for (const { name } of [...Deno.readDirSync(site.home.path)]) {
        Deno.removeSync(site.home.join(name), { recursive: true });
      }
      now += DAY_MS;
      const home = site.user.join("moved home");
      assert.equal((await site.start(["restore", file], { env: { AGENTCORE_HOME: home } }).finished).code, 0);
      daemon = await daemonHere({ ...site.environment, AGENTCORE_HOME: home }, clock);
    }
    await passTo(day, day === 19 ? 9 : 7);
    if (day === 2) await passTo(day, 9);
  }
  await say("Where was I going?", [/^(To|I do)/]);
  await say("Stop watching that page", [/^Remove the job/, "remove it"], [/^Stopped/]);
  await passTo(32, 7);

  if (Deno.env.get("AGENTCORE_TEST_SHOW_CHAT")) console.log(chat.join("\n\n"));
  const heard = chat.filter((line) => line.includes(" bot: ")).map((line) =>
    line.replace(" bot:", "").replace(page.url, "URL").replace(
      /(^\S+ \S+ (Allow|Add|Remove|Scheduled).*?)( in \/.*)?\n[^]*/,
      "$1",
    )
      .replace(/\n+✓ done[^]*/, " ✓").replaceAll(/\n+/g, " | ")
  );
  assert.deepEqual(heard, [
    "Mar 01 Which city?",
    "Mar 01 Allow this task to write and run commands",
    "Mar 01 Saved. | + trip.txt ✓",
    "Mar 01 [trip.txt]",
    "Mar 01 Add the job call-the-dentist?",
    "Mar 01 I will remind you. ✓",
    "Mar 01 Add the job news?",
    "Mar 01 Scheduled.",
    "Mar 02 news | New: #A, #B",
    "Mar 02 Reminder: Call the dentist",
    "Mar 05 news | New: #C",
    "Mar 11 news failed, because a site or a model seems to be down. It keeps trying, and will tell you when it works again. | " +
    "URL answered 503 Service Unavailable",
    "Mar 14 news works again. | There is nothing new.",
    "Mar 19 news | New: #D",
    "Mar 27 news | New: #E",
    "Mar 31 To Lisbon.",
    "Mar 31 Remove the job news?",
    "Mar 31 Stopped. ✓",
  ]);
  // The first look, three changes and the footer.
  assert.equal(requestsFor(site.model, "work").filter((request) => /^Before: /m.test(lastText(request))).length, 5);
});
