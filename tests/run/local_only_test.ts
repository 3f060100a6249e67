import assert from "node:assert/strict";
import { listMemories } from "../../src/memory/commands.ts";
import { call, PASS } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { commitAll } from "../support/repository.ts";
import { byPurpose, inProcess } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const DIRECT = { mode: "direct", verify: true };

async function privateProject(work = "Done.") {
  const stack = new AsyncDisposableStack();
  const top = stack.use(
    tempFolder({ "clinic/notes/a.txt": "private", "clinic-site/b.txt": "open", "disk/c.txt": "c" }),
  );
  const hosted = stack.use(fakeAnthropic(byPurpose({ work: "Done.", audit: PASS })));
  const local = stack.use(fakeOllama(byPurpose({ work, audit: PASS })));
  const projects = `projects: [{ name: clinic, path: ${top.join("clinic")}, local_only: true }]`;
  const site = stack.use(await inProcess({ servers: [hosted, local], home: { "projects.yaml": projects } }));
  return { ...site, top, hosted, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}

slow()("a run that can reach a local project stays local, and so does its follow-up", async () => {
  await using site = await privateProject();
  const { top, workspace, hosted } = site;
  Deno.symlinkSync(top.join("clinic"), workspace.join("inward"));
  Deno.symlinkSync(top.join("disk"), top.join("clinic/outward"));
  const ways = {
    "the folder above": { cwd: top.path },
    "a folder inside": { cwd: top.join("clinic/notes") },
    "a linked workspace": { workspace: "inward" },
    "an attachment": { files: [top.join("clinic/notes/a.txt")] },
    "a link to it": { files: ["inward/notes/a.txt"] },
    "a link out of it": { files: [top.join("clinic/outward/c.txt")] },
  };
  for (const [way, flags] of Object.entries(ways)) {
    const first = await site.start("Refactor it", { ...DIRECT, ...flags });
    const second = await site.start("Refactor more", { ...DIRECT, after: first.id });
    assert.deepEqual([first.status, second.status, hosted.requests.length], ["done", "done", 0], way);
  }
  assert.deepEqual(
    new Set(listMemories(site.service, { limit: 99 }).map((m) => m.shown_to)),
    new Set(["local-only runs"]),
  );

  await site.start("Refactor it", { ...DIRECT, cwd: top.join("clinic-site") });
  assert.ok(hosted.requests.length > 0, "a folder beside the project is not bound");
});

Deno.test("a child of a run in the folder above stays local", async () => {
  await using site = await privateProject([call("delegate", { task: "Refactor the notes" }), "Child done.", "Done."]);
  const run = await site.start([{ id: "a", prompt: "Go", tools: ["delegate"] }], { cwd: site.top.path });
  const children = site.service.store.runs.children(run.id);
  assert.deepEqual([run.status, children.length, site.hosted.requests.length], ["done", 1, 0]);
});

Deno.test("a run that can read a local project through a repository stays local", async () => {
  await using site = await privateProject();
  const { top, hosted } = site;
  using elsewhere = tempFolder();
  commitAll(top.path, `git worktree add -q ${elsewhere.join("linked")}`);
  for (const cwd of [top.join("clinic-site"), elsewhere.join("linked"), elsewhere.join("linked/disk")]) {
    const run = await site.start("Refactor it", { ...DIRECT, cwd });
    assert.deepEqual([run.status, hosted.requests.length], ["done", 0], cwd);
  }
  commitAll(top.join("disk"));
  await site.start("Refactor it", { ...DIRECT, cwd: top.join("disk") });
  assert.ok(hosted.requests.length > 0, "a repository of its own shows nothing of the one around it");
});

Deno.test("a job that can reach a local project is planned and run by local models", async () => {
  using top = tempFolder({ "clinic/a.txt": "private" });
  const nodes = [{ id: "a", prompt: "Sum up the notes" }];
  const script = () => byPurpose({ plan: JSON.stringify({ nodes }), work: "Done.", audit: PASS });
  await using hosted = fakeAnthropic(script());
  await using local = fakeOllama(script());
  const projects = `projects: [{ name: clinic, path: ${top.join("clinic")}, local_only: true }]`;
  using site = await withJobs({ servers: [hosted, local], home: { "projects.yaml": projects } });
  await site.add("Sum up the notes", { run: { cwd: top.path } });
  const planning = local.requests.length;
  await site.fire();
  assert.deepEqual([planning > 0, local.requests.length > planning, hosted.requests.length], [true, true, 0]);
});
