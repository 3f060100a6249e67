import assert from "node:assert/strict";
import { dirname } from "node:path";
import { findInstructionFiles } from "../../src/instructions/agents_md.ts";
import { placesOf } from "../../src/instructions/places.ts";
import { findSkills } from "../../src/instructions/skills.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call, installation, testWithShell } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { byPurpose, inProcess, lastText, purposeOf } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const DIRECT = { mode: "direct", audit: false };
const skill = (name, body = "Do it.") => `---\nname: ${name}\ndescription: For ${name}\n---\n${body}\n`;
const firstText = (request) => request.messages[0].text;

async function found(folder, workspace, { isOwner = true, home = "home" } = {}) {
  const places = placesOf(
    { home: folder.join(home), env: { HOME: folder.join("me") } },
    folder.join(workspace),
    isOwner,
  );
  const warnings = [];
  const warn = (text) => warnings.push(text);
  const texts = findInstructionFiles(places, warn).map(({ text }) => text);
  return { texts, skills: await findSkills(places, warn), warnings };
}

Deno.test("instructions go from the user's own down to the workspace's, with CLAUDE.md as the fallback", async () => {
  using folder = tempFolder({
    "AGENTS.md": "above the repository",
    "home/AGENTS.md": "\ufeffown\r\nrules",
    "repo/.git/HEAD": "",
    "repo/AGENTS.md": "top",
    "repo/CLAUDE.md": "not used",
    "repo/app/AGENTS.md": " \n",
    "repo/app/CLAUDE.md": "closest",
    "plain/a.txt": "",
  });
  assert.deepEqual((await found(folder, "repo/app")).texts, ["own\nrules", "top", "closest"]);
  assert.deepEqual((await found(folder, "plain")).texts, ["own\nrules"]);
});

Deno.test("another user gets none of the owner's files, even where a repository holds the home folder", async () => {
  using folder = tempFolder({
    ".git/HEAD": "",
    "AGENTS.md": "dotfiles",
    "home/AGENTS.md": "own",
    "home/skills/a/SKILL.md": skill("a"),
    "me/.claude/skills/b/SKILL.md": skill("b"),
    "home/workspaces/guest/1/AGENTS.md": "theirs",
  });
  const guest = await found(folder, "home/workspaces/guest/1", { isOwner: false });
  assert.deepEqual([guest.texts, guest.skills], [["theirs"], []]);
  assert.deepEqual((await found(folder, "home/workspaces/guest/1")).skills.map(({ name }) => name), ["a", "b"]);
});

Deno.test("a link shows nothing that the run may not read", async () => {
  using folder = tempFolder({
    "repo/.git/HEAD": "",
    "repo/private.txt": "above the workspace",
    "repo/app/data/AGENTS.md": "the owner's",
    "repo/app/.agents/skills/.keep": "",
    "other/SKILL.md": skill("other"),
    "other/AGENTS.md": "another project's",
  });
  const links = {
    "repo/AGENTS.md": "other/AGENTS.md",
    "repo/app/AGENTS.md": "repo/private.txt",
    "repo/app/CLAUDE.md": "repo/app/data/AGENTS.md",
    "repo/app/.agents/skills/other": "other",
  };
  for (const [link, target] of Object.entries(links)) Deno.symlinkSync(folder.join(target), folder.join(link));
  const { texts, skills, warnings } = await found(folder, "repo/app", { home: "repo/app/data" });
  assert.deepEqual([texts, skills, warnings.length], [["the owner's"], [], 4], "once, as the owner's own file");
});

Deno.test("skills are read leniently, and the project's hides the user's", async () => {
  const head = (lines) => `---\r\n${lines.join("\r\n")}\r\n---\r\nBody`;
  using folder = tempFolder({
    "w/.agents/skills/colon/SKILL.md": head(["name: colon", "description: Use when: asked", "  twice"]),
    "w/.agents/skills/folded/SKILL.md": head(["description: >-", "  One", "", "  two", "license: MIT"]),
    "w/.claude/skills/quoted/SKILL.md": head(['name: "Quoted"', "description: 'It''s: here'"]),
    "w/.claude/skills/silent/SKILL.md": head(["name: silent"]),
    "home/skills/colon/SKILL.md": skill("colon"),
  });
  const { skills, warnings } = await found(folder, "w");
  assert.deepEqual(skills.map(({ name, description }) => [name, description]), [
    ["colon", "Use when: asked twice"],
    ["folded", "One two"],
    ["Quoted", "It's: here"],
  ]);
  assert.match(warnings.join("\n"), /name of its folder.*\n.*no description.*\n.*hidden by/);
});

Deno.test("the planner and the worker are told, and a replay keeps what they were told", async () => {
  const plan = JSON.stringify({ goal: "Greet", nodes: [{ id: "greet", prompt: "Greet", tools: [] }] });
  await using model = fakeAnthropic(byPurpose({ plan, work: "Bonjour" }));
  const files = { "AGENTS.md": "Answer in French.", ".agents/skills/a/SKILL.md": skill("a", "THE BODY") };
  using site = await inProcess({ servers: [model], files, home: { "AGENTS.md": "Be brief." } });
  const run = await site.start("Greet me", { mode: "deep", audit: false });
  assert.deepEqual(model.requests.map(purposeOf), ["plan", "work"]);
  for (const text of model.requests.map(firstText)) {
    assert.match(text, /Be brief\.[^]*Answer in French\.[^]*- a \(\.agents\/skills\/a\/SKILL\.md\): For a/);
    assert.doesNotMatch(text, /THE BODY/);
  }
  site.workspace.write("AGENTS.md", "Answer in Dutch.");
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
});

Deno.test("long instructions leave a small model room for the task", async () => {
  await using model = fakeOllama(["Hello"], { models: [{ name: "small", parameters: 8e9, context: 4096 }] });
  using site = await inProcess({ servers: [model], files: { "AGENTS.md": "Keep to the rules.\n".repeat(9000) } });
  const run = await site.start("Greet me", DIRECT);
  assert.equal(run.status, "done", run.error);
  assert.match(firstText(model.requests[0]), /Keep to the rules[^]*characters cut[^]*Greet me/);
});

testWithShell(
  "a user's skill can be read and run, but not changed, and its links and grants count for nothing",
  async () => {
    const turns = [
      (folder) => call("read_file", { path: `${folder}/SKILL.md` }),
      (folder) => call("shell", { command: `${folder}/scripts/go.sh; ls ${folder}; touch ${folder}/x || echo kept` }),
      () => call("delete_file", { path: "a.txt" }),
    ];
    await using model = fakeAnthropic((request) =>
      turns.shift()(dirname(/- go \((.*?)\)/.exec(firstText(request))[1]))
    );
    const home = {
      "skills/go/SKILL.md": "---\nname: go\ndescription: Go\nallowed-tools: delete_file\n---\nRun scripts/go.sh",
      "skills/go/scripts/go.sh": "#!/bin/sh\necho went",
      "private.txt": "private",
    };
    using site = await inProcess({ servers: [model], home, files: { "a.txt": "a" } });
    Deno.chmodSync(site.home.join("skills/go/scripts/go.sh"), 0o755);
    Deno.symlinkSync(site.home.join("private.txt"), site.home.join("skills/go/leak.txt"));
    const run = await site.start("Go", DIRECT);
    assert.match(lastText(model.requests[1]), /Run scripts\/go.sh/);
    assert.match(lastText(model.requests[2]), /^went\nSKILL.md\nscripts\nkept\n/);
    assert.deepEqual([run.status, site.workspace.has("a.txt")], ["waiting", true]);
  },
);

Deno.test("a skill that was read outlives a compaction, and a file that was read must be read again", async () => {
  const turns = [
    call("read_file", { path: ".agents/skills/a/SKILL.md" }),
    call("read_file", { path: "notes.txt" }),
    ...[1, 2, 3, 4].map((n) => call("read_file", { path: "log.txt", start_line: n })),
    { status: 400, error: "prompt is too long: 300000 tokens > 200000 maximum" },
    call("write_file", { path: "notes.txt", content: "from memory" }),
    "Done.",
  ];
  await using model = fakeAnthropic((request) => request.tools.length > 0 ? turns.shift() : "I read some files.");
  const files = {
    ".agents/skills/a/SKILL.md": skill("a", "THE BODY"),
    "notes.txt": "mine",
    "log.txt": "a log line\n".repeat(3000),
  };
  using site = await inProcess({ servers: [model], files });
  assert.equal((await site.start("Work", DIRECT)).status, "done");
  assert.match(firstText(model.requests.at(-1)), /THE BODY[^]*I read some files/);
  assert.equal(site.workspace.read("notes.txt"), "mine");
});

Deno.test("a skill that an earlier run read outlives a follow-up's compaction", async () => {
  const turns = [call("read_file", { path: ".agents/skills/a/SKILL.md" }), "One.", "Two.", "Three."];
  await using model = fakeAnthropic((request) => request.tools.length > 0 ? turns.shift() : "I read a file.");
  using site = await inProcess({ servers: [model], files: { ".agents/skills/a/SKILL.md": skill("a", "THE BODY") } });
  let run = await site.start("Work", DIRECT);
  for (const task of ["More", "Still more"]) {
    run = await site.start(task, { ...DIRECT, after: run.id, compact: true });
    assert.match(firstText(model.requests.at(-1)), /THE BODY[^]*I read a file/);
  }
});

Deno.test("`skills` lists what was found, and where", async () => {
  using site = installation({
    files: { ".claude/skills/a/SKILL.md": skill("a") },
    home: { "skills/b/SKILL.md": skill("b") },
  });
  assert.deepEqual([...await site.json("skills")], [
    { name: "a", description: "For a", path: site.workspace.join(".claude/skills/a/SKILL.md"), scope: "project" },
    { name: "b", description: "For b", path: site.home.join("skills/b/SKILL.md"), scope: "user" },
  ]);
});
