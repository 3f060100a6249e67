import assert from "node:assert/strict";
import { join } from "node:path";
import { call, installation, LAUNCHER, PASS } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { PEERS, testWithPeers } from "../support/mcp/peers.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";

async function acpx(site, ...args) {
  const program = ["run", "-A", "--no-lock", join(PEERS, "node_modules/acpx/dist/cli.js")];
  const { stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: [...program, "--agent", `${LAUNCHER} acp`, "--cwd", site.workspace.path, ...args],
    cwd: PEERS,
    clearEnv: true,
    env: site.environment,
  }).output();
  return new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
}

slow(testWithPeers)(
  "acpx drives a run with a card, which it can refuse or allow, and undo takes the run back",
  async () => {
    const edit = call("edit_file", { path: "a.txt", old: "colour", new: "color" });
    const work = ({ messages }) => messages.at(-1).role === "tool" ? "That is all." : edit;
    await using claude = fakeAnthropic(byPurpose({ work, audit: PASS }));
    using site = installation({ files: { "a.txt": "colour\n" }, servers: [claude] });

    const refused = await acpx(site, "--deny-all", "exec", "Spell it the American way");
    assert.match(refused, /Allow this task to write/);
    assert.equal(site.workspace.read("a.txt"), "colour\n");

    const allowed = await acpx(site, "--approve-all", "exec", "Spell it the American way");
    assert.match(allowed, /Allow this task to write[^]*edit_file a\.txt[^]*That is all\.[^]*audit pass[^]*end_turn/);
    assert.equal(site.workspace.read("a.txt"), "color\n");
    assert.equal((await site.run("undo", "last")).code, 0);
    assert.equal(site.workspace.read("a.txt"), "colour\n");
  },
);

Deno.test("acp writes only the protocol to standard output, and ends with its input", async () => {
  using site = installation();
  const child = new Deno.Command(LAUNCHER, {
    args: ["acp"],
    clearEnv: true,
    env: site.environment,
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  const [writer, reader] = [child.stdin.getWriter(), child.stdout.pipeThrough(new TextDecoderStream()).getReader()];
  const hello = { jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: 2 } };
  await writer.write(new TextEncoder().encode(`${JSON.stringify(hello)}\n`));
  assert.equal(JSON.parse((await reader.read()).value).result.protocolVersion, 1);
  await writer.close();
  assert.equal((await reader.read()).done, true);
  assert.equal((await child.status).code, 0);
});
