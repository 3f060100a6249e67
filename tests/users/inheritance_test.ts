import assert from "node:assert/strict";
import { listRuns, spendingOf, viewRun } from "../../src/lifecycle/queries.ts";
import { startRun } from "../../src/lifecycle/start.ts";
import { reloadService } from "../../src/service/service.ts";
import { isWeak } from "../../src/users/api_token.ts";
import { scratchWorkspace } from "../../src/users/roles.ts";
import { addUser, asUser, createToken, removeUser, userWithToken } from "../../src/users/users.ts";
import { write } from "../support/agentcore.ts";
import { inProcess, UNATTENDED } from "../support/service.ts";

const SAM = { id: "sam", role: "user", platforms: {} };

for (const how of ["by command", "from the settings"]) {
  Deno.test(`a user who is removed ${how} leaves nothing to the next of that name`, async () => {
    using site = await inProcess();
    const { service } = site;
    addUser(service, SAM);
    const cwd = await scratchWorkspace(asUser(service, "sam"), "notes");
    const plan = { goal: "Diary", network: [], nodes: [write("a", "diary.txt", "private", { needs: [], checks: [] })] };
    const request = { cwd, plan, yes: true, chat: { id: "talk", earlier: [] } };
    const { id } = await startRun(asUser(service, "sam"), request, UNATTENDED);
    service.store.workspaces.trust("sam", cwd);
    if (how === "by command") removeUser(service, "sam");
    else service.store.users.remove("sam");

    addUser(service, SAM);
    const next = asUser(service, "sam");
    assert.throws(() => viewRun(next, id), /There is no run/);
    const inherited = [
      listRuns(next, { limit: 9 }),
      spendingOf(next, { by: "day" }),
      service.store.runs.chats("sam", 9),
      service.store.workspaces.trusted("sam"),
      [...Deno.readDirSync(await scratchWorkspace(next, "notes"))],
    ];
    assert.deepEqual(inherited.flat(), []);

    const kept = viewRun(service, id);
    assert.match(kept.user, /^sam~removed-/);
    assert.equal(Deno.readTextFileSync(`${kept.workspace}/diary.txt`), "private");
  });
}

Deno.test("a token that is short, repeats itself or follows a series is weak", () => {
  const weak = [
    ...["1234", "hunter2", "x".repeat(40), "12345678901234567890123", "passwordpasswordpassword"],
    ...["abcdefghijklmnopqrstuvwxyz", "qwertyuiopasdfghjklzxcvbnm", "change-me-my-secret-api-token"],
  ];
  assert.deepEqual(weak.filter((token) => !isWeak(token)), []);
  const strong = [
    "9f2c41d07be6a3581c4e90d7f3b2a6e8",
    "0b8f6c1e-7d24-4a59-93e0-5c2f81d7a4b6",
    "plum-anvil-orbit-sixty-fern",
  ];
  assert.deepEqual(strong.filter(isWeak), []);
});

Deno.test("a name that leaves config.yaml and comes back inherits nothing, and nothing is deleted", async () => {
  const listed = JSON.stringify({ users: [SAM] });
  using site = await inProcess({ home: { "config.yaml": listed } });
  const sam = asUser(site.service, "sam");
  const plan = { goal: "Diary", network: [], nodes: [write("a", "diary.txt", "private", { needs: [], checks: [] })] };
  const { id } = await startRun(sam, { cwd: await scratchWorkspace(sam, "notes"), plan, yes: true }, UNATTENDED);
  const token = await createToken(site.service, "sam");
  site.home.write("tools/sam/mine.json", "{}");
  function reload(config) {
    site.home.write("config.yaml", config);
    return reloadService(site.service, site.environment);
  }
  assert.equal(viewRun(asUser(await reload(listed), "sam"), id).id, id, "a name that stays keeps its runs");

  await reload("");
  site.service.store.runs.acquire(id);
  assert.equal((await reload(listed)).userOf("sam"), undefined, "not while the former user's run is under way");
  site.service.store.runs.release(id);
  const service = await reload(listed);
  assert.throws(() => viewRun(asUser(service, "sam"), id), /There is no run/);
  assert.equal(await userWithToken(service, token), undefined);
  assert.match(viewRun(service, id).user, /^sam~removed-/);
  assert.match([...Deno.readDirSync(site.home.join("tools"))].map(({ name }) => name).join(), /^sam%7eremoved-\w+$/);
});
