import { packTar, unpackTar } from "modern-tar";
import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gunzipSync, gzipSync } from "node:zlib";
import { answerApproval, resumeRun } from "../../src/lifecycle/control.ts";
import { undoRun } from "../../src/lifecycle/undo.ts";
import { jobsOf } from "../../src/schedule/access.ts";
import { folderOf } from "../../src/schedule/folder.ts";
import { backUp, restore } from "../../src/service/backup.ts";
import { replayRun } from "../../src/service/replay.ts";
import { openService } from "../../src/service/service.ts";
import { scratchWorkspace } from "../../src/users/roles.ts";
import { installation, write } from "../support/agentcore.ts";
import { read, SUM, withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { inProcess, UNATTENDED } from "../support/service.ts";
import { HOMES } from "../support/stored_home.ts";

const YES = { approveReplacing: () => Promise.resolve() };
const namesIn = (folder) => Array.from(Deno.readDirSync(folder), ({ name }) => name).sort();
const modeOf = (path) => Deno.statSync(path).mode & 0o7777;

Deno.test("at another path, scratch folders, undo, attachments, jobs and parked runs still work", async () => {
  using site = await withJobs({ home: { ".env": "SHOP_TOKEN=tok-0123456789abcdefghij" } });
  const cwd = await scratchWorkspace(site.service, "notes");
  const long = "é".repeat(120);
  Deno.writeTextFileSync(join(cwd, "a.txt"), "before");
  Deno.writeTextFileSync(join(cwd, long), "#!/bin/sh", { mode: 0o755 });
  Deno.linkSync(join(cwd, long), join(cwd, "hard"));
  Deno.symlinkSync("/nowhere", join(cwd, "link"));
  site.user.write("dotfiles/AGENTS.md", "Be brief.");
  Deno.symlinkSync(site.user.join("dotfiles/AGENTS.md"), site.home.join("AGENTS.md"));
  site.user.write("attached.txt", "attached");
  const done = await site.start([write("w", "a.txt", "after")], { cwd });
  const files = [site.user.join("attached.txt")];
  const parked = await site.start([write("w", "b.txt", "tok-0123456789abcdefghij")], { cwd, files, yes: false });
  assert.equal(parked.status, "waiting");
  await site.add([read("r", "a.txt")], { run: { cwd } });

  const [file, home] = [site.user.join("backup.tgz"), site.user.join("new $& home")];
  assert.deepEqual((await backUp(site.home.path, file)).unreadable, []);
  assert.equal(modeOf(file), 0o600);
  assert.equal((await restore(home, file, {})).moved_from, site.home.path);
  assert.equal(modeOf(home), 0o700);

  using service = await openService({ ...site.environment, AGENTCORE_HOME: home });
  const moved = join(home, "workspaces/owner/notes");
  assert.deepEqual(
    [Deno.readLinkSync(join(moved, "link")), modeOf(join(moved, long)), Deno.statSync(join(moved, "hard")).nlink],
    ["/nowhere", 0o755, 2],
  );
  assert.ok(Deno.lstatSync(join(home, "AGENTS.md")).isFile);
  assert.equal(folderOf(service, jobsOf(service).all()[0]), moved);
  for (const { id } of [done, parked]) {
    assert.ok(!JSON.stringify(await service.store.journal.readOriginals(id)).includes(`${site.home.path}/`));
  }
  assert.equal((await replayRun(service, await service.store.journal.read(done.id))).divergence, undefined);
  await undoRun(service, done.id, {});
  await answerApproval(service, parked.id, [...parked.view.approvals.keys()][0], { decision: "approve" });
  assert.equal((await resumeRun(service, parked.id, { yes: true }, UNATTENDED)).status, "done");
  const texts = ["a.txt", "b.txt"].map((name) => Deno.readTextFileSync(join(moved, name)));
  assert.deepEqual(texts, ["before", "tok-0123456789abcdefghij"]);
  assert.deepEqual([site.home.read("workspaces/owner/notes/a.txt"), existsSync(join(cwd, "b.txt"))], ["after", false]);
});

Deno.test("a backup that is made while runs are writing restores whole", async () => {
  using site = await inProcess();
  const cwd = await scratchWorkspace(site.service, "busy");
  const first = await site.start([write("w", "0.txt", "0")], { cwd });
  const [file, home] = [site.user.join("backup.tgz"), site.user.join("new")];
  await Promise.all([site.start([write("w", "1.txt", "1")], { cwd }), backUp(site.home.path, file)]);
  await restore(home, file, {});
  using service = await openService({ ...site.environment, AGENTCORE_HOME: home });
  assert.ok(service.store.runs.list({ limit: 9 }).every(({ status }) => status !== "running"));
  assert.deepEqual((await undoRun(service, first.id, {})).files.map(({ path }) => path), ["0.txt"]);
  await assert.rejects(restore(home, file, YES), /Another agentcore process/);
  await assert.rejects(backUp(site.home.path, file), /exists already. Give another name/);
  await assert.rejects(backUp(site.home.path, site.home.join("inside.tgz")), /inside the home/);
});

Deno.test("a damaged, hostile or newer archive is refused, and changes nothing", async () => {
  using site = await inProcess();
  await site.start(SUM);
  const [file, home, outside] = ["backup.tgz", "home", "outside"].map((name) => site.user.join(name));
  await backUp(site.home.path, file);
  site.user.write("home/config.yaml", "mine");
  site.user.write("outside/kept", "kept");
  const good = Deno.readFileSync(file);
  const [manifest, database] = await unpackTar(gunzipSync(good));
  const entry = (name, data = "", rest = {}) => ({ header: { name, size: data.length, ...rest }, data });
  const archive = async (...entries) => gzipSync(await packTar(entries));
  const plus = (...entries) => archive(manifest, database, ...entries);
  const folders = ["runs", "runs/a"].map((name) => entry(name, "", { type: "directory" }));
  const link = (name, type, linkname) => entry(name, "", { type, linkname });
  const flipped = (at) => good.with(at, good.at(at) ^ 1);
  Deno.writeFileSync(site.user.join("newer.db"), database.data);
  {
    using newer = new DatabaseSync(site.user.join("newer.db"));
    newer.exec("PRAGMA user_version = 99");
  }

  const bad = [
    [new Uint8Array(), /damaged|empty/],
    [new TextEncoder().encode("some text"), /not a backup/],
    ...[30, good.length >> 1, -8, -1].map((end) => [good.subarray(0, end), /damaged/]),
    ...[good.length >> 1, -6].map((at) => [flipped(at), /damaged|no backup can hold/]),
    [await archive(entry("notes.txt", "x")), /not a backup/],
    [await archive(manifest), /no database/],
    [
      await archive(manifest, entry("agentcore.db", database.data.slice().fill(7, 4096, 40_000))),
      /database is damaged/,
    ],
    [await archive(entry(manifest.header.name, '{"format":2}')), /newer agentcore/],
    [await archive(manifest, entry("agentcore.db", Deno.readFileSync(site.user.join("newer.db")))), /newer agentcore/],
    [await plus(entry("../../outside/new", "x")), /no backup can hold/],
    [await plus(entry(join(outside, "new"), "x")), /no backup can hold/],
    [await plus(link("snapshots", "symlink", outside)), /no backup can hold/],
    [await plus(...folders, link("runs/a/b", "symlink", outside), entry("runs/a/b/new", "x")), /no backup can hold/],
    [await plus(...folders, link("runs/a/b", "symlink", join(outside, "kept")), entry("runs/a/b", "x")), /damaged/],
    [await plus(link("config.yaml", "link", "../../outside/kept")), /no backup can hold/],
    [await plus(entry("pipe", "", { type: "fifo" })), /no backup can hold/],
  ];
  for (const [index, [bytes, reason]] of bad.entries()) {
    Deno.writeFileSync(file, bytes);
    await assert.rejects(restore(home, file, YES), { name: "InputError", message: reason }, `case ${index}`);
    assert.deepEqual([namesIn(home), namesIn(outside), site.user.read("outside/kept")], [
      ["config.yaml"],
      ["kept"],
      "kept",
    ]);
  }
  await assert.rejects(restore(site.user.join("none"), file, YES));
  assert.ok(!existsSync(site.user.join("none")));
});

slow()(
  "restore replaces a home only with approval, keeps what it replaced, and takes a home of the release",
  async () => {
    using old = installation();
    using site = installation({ home: { "config.yaml": "not: [valid" } });
    cpSync(join(HOMES, "1", "home"), old.home.path, { recursive: true });
    const file = old.user.join("backup.tgz");
    assert.equal((await old.json("backup", file)).file, file);

    const refused = await site.run("restore", file);
    assert.deepEqual([refused.code, namesIn(site.home.path)], [2, ["config.yaml"]]);
    assert.match(refused.err, /holds data.*--yes/);
    const { replaced } = await site.json("restore", file, "--yes");
    assert.equal(Deno.readTextFileSync(join(replaced, "config.yaml")), "not: [valid");
    const { parked } = JSON.parse(Deno.readTextFileSync(join(HOMES, "1", "printed.json")));
    assert.equal((await site.json("approve", parked)).status, "done");
  },
);
