import assert from "node:assert/strict";
import { openService } from "../../src/service/service.ts";
import { eventually, write } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { slow } from "../support/needs.ts";
import { Rejection } from "../support/script.ts";
import { botSite } from "./site.ts";

slow()("a job is steered from the chat, and its notices bring cards and files", async () => {
  await using site = botSite({ files: { "old.txt": "old" } });
  const { me, guest } = site;
  const plan = site.plan([write("make", "new.txt", "new"), {
    id: "tidy",
    tool: "delete_file",
    args: { path: "old.txt" },
  }]);
  await site.json("schedule", "add", "0 0 29 2 *", "--plan", plan, "--name", "leap day", "--yes");
  await using _ = await startDaemon(site);

  await guest.ask("/schedule", /There are no jobs/);
  await guest.ask("/schedule run leap day", /There is no job/);
  const pause = /\/schedule_pause_\w+/.exec(await me.ask("/schedule", /leap day \(active\)/))[0];
  await me.ask(pause, /leap day \(paused\)/);
  await me.ask("/schedule resume leap day", /leap day \(active\)/);
  await me.ask("/schedule remove leap day", /write: remove the job leap day/);
  await me.ask("/schedule run leap day", /is queued/);

  assert.doesNotMatch((await me.hear(/leap day waits for your approval/)).text, /agentcore approve/);
  me.press(await me.hear(/^tidy: Allow this high-risk call/), "allow");
  assert.equal((await me.hear(/^new\.txt$/)).file.text, "new");
  assert.ok(!site.workspace.has("old.txt"));
  assert.equal(me.all(/^leap day\n/).length, 1);
});

slow()("a notice stays pending through an outage, and fails if it is refused or too old", async () => {
  await using site = botSite();
  let now = Date.now() - 4 * 86_400_000;
  using service = await openService(site.environment, { now: () => now });
  const { outbox, database } = service.store;
  const delivery = (key) => database.get("SELECT state, error FROM outbox WHERE key = ?", key);
  outbox.add({ key: "stale", user: "me", text: "Old news" });
  now = Date.now();
  outbox.add({ key: "blocked", user: "guest", text: "For the guest" });
  outbox.add({ key: "unpaired", user: "nobody", text: "For nobody" });
  outbox.add({ key: "late", user: "owner", text: "For the owner" });
  site.telegram.intercept(({ params }) => {
    if (params.chat_id === 22) throw new Rejection(403, "Forbidden: bot was blocked by the user");
  });
  const recover = site.telegram.intercept(({ params }) => {
    if (params.chat_id === 11) throw new Rejection(502, "Bad Gateway");
  });
  await using _ = await startDaemon(site);

  await eventually(() => delivery("late").error && delivery("blocked").error);
  assert.equal(delivery("late").state, "pending");
  recover();
  await eventually(() => delivery("late").state === "sent");
  assert.deepEqual(site.telegram.messages.map(({ chat, text }) => [chat, text]), [[11, "For the owner"]]);
  assert.deepEqual(["stale", "blocked", "unpaired"].map((key) => delivery(key).state), [
    "failed",
    "failed",
    "pending",
  ]);
});
