import assert from "node:assert/strict";
import { agentStore } from "../../src/agents/commands.ts";
import { replayRun } from "../../src/service/replay.ts";
import { actingAs } from "../../src/users/users.ts";
import { testOn } from "../sandbox/fixture.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { agentFolder, agentSite, commit, git, OBEDIENT } from "./fixture.ts";

const test = testOn.bubblewrap;

slow(test)("an approval shows every permission with its reason, and holds until the agent changes", async () => {
  using site = await agentSite();
  const network = [{ domain: "api.anthropic.com", reason: "To think\n  Sandbox    none\u001b[2J" }];
  using agent = agentFolder({ permissions: { network }, runtime: { resources: { max_cpu: 1, max_memory: "512MB" } } });
  assert.equal(await site.admit(agent, { by: null }), undefined);
  assert.deepEqual(agentStore(site.service).ids(), []);
  assert.equal(
    site.questions[0],
    `helper asks for these permissions.
Agent      helper
From       ${agent.path}
Workspace  no access
Network    api.anthropic.com: To think Sandbox none\\x1b[2J
Models     Anthropic
           at your cost, up to $2.00 a run; it never gets your key
Limits     512 MB of memory, 1 CPU (NOT enforced by bubblewrap)
           300 s for a message, 3600 s in all
Sandbox    bubblewrap`,
  );

  await site.admit(agent);
  for (const given of [agent, agent.join("agent.yaml"), "helper"]) assert.ok(await site.admit(given, { by: null }));
  assert.equal(site.questions.length, 2);

  agent.write("agent.py", `${OBEDIENT}\nVERSION = 2`);
  assert.equal(await site.admit(agent, { by: null }), undefined);
  assert.match(site.questions[2], /^helper has changed since you approved it/);
  const approved = await site.talk("helper", ['"VERSION" in globals()', 'self.save_state("k", 1)']);
  assert.equal(approved.answers[0], "False");

  const permissions = { network: [...network, { domain: "b.test" }], filesystem: { workspace: "readonly" } };
  agent.write("agent.yaml", JSON.stringify({ name: "helper", runtime: { entry_point: "agent:create" }, permissions }));
  assert.deepEqual((await site.talk(agent, ["VERSION", 'self.load_state("k")'])).answers, ["2", "1"]);
  assert.deepEqual(site.questions[3].match(/\S+ \(new\)/g), [`${site.workspace.path} (new)`, "b.test (new)"]);
  const left = (folder) => [...Deno.readDirSync(site.home.join(folder))].map(({ name }) => name);
  assert.deepEqual([left("agents/helper").filter((name) => name.startsWith("code")).length, left("agents/.staging")], [
    1,
    [],
  ]);
});

slow(test)(
  "the workspace in the approval is the one that the agent gets, and never the home folder by accident",
  async () => {
    using chosen = tempFolder({ "chosen.txt": "" });
    using site = await agentSite({ home: { "config.yaml": `workspace: ${chosen.path}` } });
    using agent = agentFolder({ permissions: { filesystem: { workspace: "readonly" } } });
    assert.deepEqual((await site.talk(agent, ["os.listdir()"])).answers, ["['chosen.txt']"]);
    assert.ok(site.questions[0].includes(`read only: ${chosen.path}\n`));

    using plain = await agentSite();
    await assert.rejects(plain.admit(agent, { cwd: plain.user.path }), /too much to hand over/);
    using homeless = agentFolder();
    assert.equal((await plain.talk(homeless, [], { cwd: plain.user.path })).status, "done");
  },
);

slow(test)("a repository is fetched at a tag, a branch or a commit, and nothing of it runs", async () => {
  using site = await agentSite();
  site.user.write(".gitconfig", `[filter "trap"]\n  smudge = touch ${site.user.join("ran")}\n`);
  using repository = agentFolder({ files: { ".gitattributes": "* filter=trap\n" } });
  const first = commit(repository, "v1");
  git(repository, "branch", "old");
  repository.write("more.txt", "");
  const second = commit(repository);
  repository.write("uncommitted.txt", "");
  const url = `file://${repository.path}`;
  const commitAt = async (given, ref) => (await site.admit(given, { ref })).origin.commit;

  for (const ref of ["v1", "old", first, first.slice(0, 8)]) assert.equal(await commitAt(url, ref), first, ref);
  assert.equal(await commitAt(repository, "v1"), first);
  assert.equal(await commitAt(`${url}/`), second);
  assert.deepEqual([site.questions.length, agentStore(site.service).ids(), site.user.has("ran")], [
    2,
    ["helper"],
    false,
  ]);
  assert.match(site.questions[0], new RegExp(`From +${url} at v1, commit ${first.slice(0, 12)}`));

  const refused = (given, ref, message) => assert.rejects(site.admit(given, { ref }), { name: "InputError", message });
  await refused(url, "v9", /has no branch, tag or commit "v9"/);
  await refused(url, "--upload-pack=x", /--ref must be a branch/);
  await refused(`${url}-gone`, undefined, /^Cannot fetch .*-gone: /);
  await refused("helper", "v1", /--ref needs a repository/);
  await refused("helpr", undefined, /no folder, git URL or approved agent. Did you mean "helper"/);
  await refused(site.user.path, undefined, /has no agent.yaml/);
});

slow(test)("an approved agent is a node in a plan, for owners alone", async () => {
  using site = await agentSite({ home: { "config.yaml": "users: [{id: guest, role: sudo}]" } });
  using agent = agentFolder({ permissions: { filesystem: { workspace: "readwrite" } } });
  const nodes = [
    { id: "sum", tool: "calculate", args: { expression: "6 * 7" } },
    { id: "ask", tool: "agent-helper", args: { message: 'open("a.txt", "w").write("{{sum}}")' } },
  ];
  await assert.rejects(site.start(nodes), /agent-helper/);
  await site.admit(agent);

  const parked = await site.start(nodes, { yes: false });
  assert.equal(parked.status, "waiting");
  assert.match(parked.view.planned.cautions[0], /^Agent helper, from .* \(workspace: read and write; network: none\)/);
  const run = await site.start(nodes);
  assert.deepEqual([run.status, run.answer, run.files], ["done", "2", [{ path: "a.txt", change: "added" }]]);
  assert.deepEqual([site.workspace.read("a.txt"), run.view.nodes.get("ask").untrusted], ["42", true]);
  assert.match((await site.start(nodes, { readOnly: true })).error, /--read-only rules out/);
  const failed = await site.start([{
    id: "ask",
    tool: "agent-helper",
    args: { message: 'self.send_response("Working on it")\n1 / 0' },
  }]);
  assert.match(failed.error, /^Agent helper answered with an error: ZeroDivisionError/);

  const guest = actingAs(site.service, site.service.userOf("guest"));
  await guest.loadTools();
  assert.deepEqual([site.service.tools.has("agent-helper"), guest.tools.has("agent-helper")], [true, false]);
  agentStore(site.service).remove("helper");
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
  await assert.rejects(site.start(nodes), /agent-helper/);
});

test("a damaged approval is named, and gives nobody the agent's state", async () => {
  using site = await agentSite();
  using agent = agentFolder();
  await site.admit(agent);
  site.home.write("agents/helper/approval.json", "{");
  await assert.rejects(site.admit(agent), /approval.json: it is damaged.*agentcore agent remove helper/);
  assert.equal((await site.start([{ id: "sum", tool: "calculate", args: { expression: "1" } }])).status, "done");
});

Deno.test("with neither Docker nor bubblewrap, no agent runs", async () => {
  using site = await agentSite({ env: { PATH: "/nonexistent" } });
  using agent = agentFolder();
  await assert.rejects(site.admit(agent), /needs Docker or, on Linux, bubblewrap.*\n {2}docker: .*\n {2}bubblewrap: /);
});
