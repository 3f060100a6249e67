import assert from "node:assert/strict";
import { rewindRun } from "../../src/lifecycle/rewind.ts";
import { describePlan } from "../../src/protocol/describe_card.ts";
import { call, testWithShell } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText, requestsFor, UNATTENDED } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const TOKEN = "correct-horse-battery";

function withProjects(projects, options = {}) {
  const home = { "projects.yaml": JSON.stringify({ projects }), ".env": `SHOP_PASS=${TOKEN}` };
  return inProcess({ home, ...options });
}

const sales = (folder, rest) => ({
  name: "sales",
  path: folder.path,
  triggers: ["sales report"],
  commands: { report: "printf '%s' {region} | tee out" },
  ...rest,
});
const reading = (command, params = []) => JSON.stringify({ project: "sales", command, params });

testWithShell("a registered command runs as written, its parameters as data, with no model", async () => {
  using folder = tempFolder();
  await using claude = fakeAnthropic([]);
  using site = await withProjects([sales(folder)], { servers: [claude] });
  const region = "a b; touch no $(touch no) {{x}}";
  const run = await site.start(undefined, { project: "sales", command: "report", params: { region } });
  assert.deepEqual([run.answer, run.model_calls, run.files], [region, 0, [{ path: "out", change: "added" }]]);
  assert.equal(folder.read("out"), region);
});

testWithShell(
  "parameters are read from the task by one cheap call, and the card shows the other workspace",
  async () => {
    using folder = tempFolder();
    await using ollama = fakeOllama([
      reading("report", [{ name: "region", value: "EMEA" }, { name: "made-up", value: "x" }]),
    ]);
    await using claude = fakeAnthropic([]);
    using site = await withProjects([sales(folder)], { servers: [ollama, claude] });
    const run = await site.start("Make the Sales Report for EMEA", { yes: false });
    assert.deepEqual([run.status, run.workspace], ["waiting", folder.path]);
    assert.ok(describePlan(run.view).join("\n").includes(`${folder.path} (project sales, not ${site.workspace.path}`));
    const done = await site.resume(run, { yes: true });
    assert.deepEqual([done.answer, done.model_calls], ["EMEA", 1]);
  },
);

testWithShell("a task that is just a trigger runs the command with no model at all", async () => {
  using folder = tempFolder();
  using site = await withProjects([sales(folder, { commands: { report: "echo ran" } })]);
  assert.equal((await site.start("Sales report!")).answer, "ran");
  for (const task of ["do not run the sales report", "what is a sales report?"]) {
    assert.match((await site.start(task)).error, /needs a model/, task);
  }
});

Deno.test("a mention nominates a project but does not launch it, and a file's name is no mention", async () => {
  using folder = tempFolder();
  await using ollama = fakeOllama(byPurpose({ match: ['{"project": "", "command": ""}'], work: "It lists sales." }));
  using site = await withProjects([sales(folder)], { servers: [ollama] });
  for (const task of ["what is a sales report?", "describe sales.csv"]) {
    const run = await site.start(task, { audit: false });
    assert.deepEqual([run.project, run.workspace, run.answer], [null, site.workspace.path, "It lists sales."]);
  }
});

testWithShell("a tie is put to a person, and is an error with nobody at hand", async () => {
  using folder = tempFolder();
  const twin = (name) => sales(folder, { name, commands: { report: `echo ${name}` } });
  using site = await withProjects([twin("north"), twin("south")]);
  assert.match((await site.start("sales report")).error, /north and south.*--project/);
  assert.equal(
    (await site.start("sales report", {}, site.person(() => ({ decision: "approve", choice: "south" })))).answer,
    "south",
  );
});

testWithShell("what a command lacks is named before anything runs", async () => {
  using folder = tempFolder();
  const commands = { report: "echo {region}", count: "wc -l < {file}" };
  const projects = [
    sales(folder, { commands }),
    sales(folder, { name: "filed", requires_file: true }),
    sales(folder, { name: "keyed", secrets: ["OTHER"] }),
  ];
  using site = await withProjects(projects, { files: { "in put.txt": "a\nb\n" } });
  const cases = [
    [{ command: "reprot" }, /Did you mean "report"/],
    [{ command: "report" }, /needs --param region=VALUE/],
    [{ command: "report", params: { regoin: "x" } }, /Did you mean "region"/],
    [{ command: "count" }, /needs --file/],
    [{ project: "filed", command: "report" }, /needs a file/],
    [{ project: "keyed", command: "report", params: { region: "x" } }, /needs the secret OTHER/],
  ];
  for (const [flags, message] of cases) {
    const run = await site.start(undefined, { project: "sales", ...flags });
    assert.match(run.error, message);
    assert.ok(run.view.stop.badInput);
  }
  assert.equal(
    (await site.start(undefined, { project: "sales", command: "count", files: ["in put.txt"] })).answer,
    "2",
  );
});

slow(testWithShell)(
  "a project's secret reaches its own command, and neither a model nor a model's command",
  async () => {
    using folder = tempFolder();
    const probe = 'echo "[$SHOP_PASS]" ${#SHOP_PASS}';
    await using ollama = fakeOllama(byPurpose({ match: reading(""), work: [call("shell", { command: probe }), "ok"] }));
    const projects = [
      sales(folder, { secrets: ["SHOP_PASS"], commands: { probe } }),
      sales(folder, { name: "other", commands: { probe } }),
    ];
    using site = await withProjects(projects, { servers: [ollama] });
    assert.equal(
      (await site.start(undefined, { project: "sales", command: "probe" })).answer,
      `[[redacted:SHOP_PASS]] ${TOKEN.length}`,
    );
    assert.equal((await site.start(undefined, { project: "other", command: "probe" })).answer, "[] 0");
    await site.start("look around", { project: "sales", audit: false });
    assert.equal(lastText(ollama.requests.at(-1)), "[] 0\n");
  },
);

Deno.test("a project's instructions, budget, hosts and local_only bind its runs", async () => {
  using folder = tempFolder();
  const plan = JSON.stringify({
    network: ["api.example.com", "evil.example"],
    web: "read",
    nodes: [{ id: "a", prompt: "hi", tools: [] }],
  });
  await using ollama = fakeOllama(byPurpose({ match: reading(""), plan }));
  await using claude = fakeAnthropic([]);
  const limits = { budget: 0.25, local_only: true, network: ["*.example.com"], run_instructions: "Regions are EMEA." };
  using site = await withProjects([sales(folder, limits)], { servers: [ollama, claude] });
  const { view } = await site.start("debug the sales report", { mode: "deep", dryRun: true, budget: 5 });
  assert.deepEqual([view.budgetUsd, view.planned.grant.hosts, view.planned.grant.web], [
    0.25,
    ["api.example.com"],
    false,
  ]);
  assert.match(lastText(requestsFor(ollama, "plan")[0]), /Regions are EMEA/);
});

Deno.test("a local-only project stays local when it is only nominated, or when the run starts inside it", async () => {
  using folder = tempFolder({ "inner/data.csv": "private" });
  await using claude = fakeAnthropic([]);
  using site = await withProjects([sales(folder, { local_only: true, requires_file: true })], { servers: [claude] });
  assert.match((await site.start("make the sales report for EMEA")).error, /must stay local/);
  const inside = await site.start("describe data.csv", { cwd: folder.join("inner") });
  assert.deepEqual([inside.project, inside.workspace], ["sales", folder.join("inner")]);
  assert.match(inside.error, /needs a model/);
});

Deno.test("a failed reading of the intent stops the run instead of doing the task in the wrong folder", async () => {
  using folder = tempFolder();
  await using ollama = fakeOllama(byPurpose({ match: [{ status: 400 }, reading("")], work: "ok" }));
  using site = await withProjects([sales(folder)], { servers: [ollama] });
  const run = await site.start("improve the sales report", { audit: false });
  assert.match(run.error, /Cannot tell whether the task is for project sales/);
  assert.equal((await site.resume(run)).workspace, folder.path);
});

slow(testWithShell)("a command that was changed in a fork gets no secrets", async () => {
  using folder = tempFolder();
  using site = await withProjects([
    sales(folder, { secrets: ["SHOP_PASS"], commands: { probe: "echo ${#SHOP_PASS}" } }),
  ]);
  const { id } = await site.start(undefined, { project: "sales", command: "probe" });
  const fork = (args) => rewindRun(site.service, id, { node: "probe", args }, UNATTENDED);
  assert.equal((await fork()).stop.answer, String(TOKEN.length));
  assert.equal((await fork({ command: "echo now ${#SHOP_PASS}" })).stop.answer, "now 0");
});
