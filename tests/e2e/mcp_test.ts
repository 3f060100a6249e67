import assert from "node:assert/strict";
import { parseYaml } from "../../src/config/yaml.ts";
import { installation, LAUNCHER } from "../support/agentcore.ts";
import { deadUrl } from "../support/fake_models.ts";
import { RUN_TEST_SERVER, TEST_SERVER, testServer } from "../support/mcp/peers.ts";
import { slow } from "../support/needs.ts";

const serversOf = (site) => parseYaml(site.home.read("config.yaml"), "config").data.mcp_servers;

slow()("a server is added, used from another folder, and removed", async () => {
  using site = installation({ files: { "server.ts": Deno.readTextFileSync(TEST_SERVER) } });
  const added = await site.run("mcp", "add", "s", "--trust", "add", "--", ...RUN_TEST_SERVER.slice(0, -1), "server.ts");
  assert.match(added.out, /runs outside the sandbox.*\ns has 8 tools; 1 trusted/);
  const { finished } = site.start(["mcp", "tools", "s"], { cwd: site.user.path });
  assert.match((await finished).out, /^s__add\(a, b\) {2}trusted\n {2}Add two numbers$/m);
  assert.match((await site.run("mcp")).out, /^s +outside the sandbox +8 +add /m);
  assert.equal((await site.run("mcp", "remove", "s")).code, 0);
  assert.equal((await site.run("mcp", "tools", "s")).code, 2);
});

slow()("a server that does not answer is added with a warning, and fails `mcp tools`", async () => {
  using site = installation();
  const url = deadUrl();
  const added = await site.run("mcp", "add", "far", url, "--header", "X-Team: a:b");
  assert.deepEqual([added.code, serversOf(site)], [0, { far: { url, headers: { "X-Team": "a:b" } } }]);
  assert.match(added.err, /Cannot reach the MCP server far/);
  assert.equal((await site.run("mcp", "tools")).code, 1);
});

Deno.test("the common JSON is imported, without what another program trusted", async () => {
  const mcpServers = {
    "example.com/My Server": { ...testServer(), type: "stdio", autoApprove: ["echo"] },
    off: { command: "x", disabled: true },
    old: { type: "sse", url: "https://example.com/sse" },
  };
  using site = installation({ files: { "other.json": JSON.stringify({ theme: "dark", mcpServers }) } });
  const imported = await site.json("mcp", "import", "other.json");
  assert.deepEqual([...imported].map(({ name, tools, trust }) => [name, tools, trust]), [[
    "example-com-My-Server",
    8,
    [],
  ]]);
  assert.match(imported.err, /without "autoApprove"[^]*"off" is left out[^]*"old" is left out/);
});

slow()("agentcore can use agentcore, in the current revision over stdio", async () => {
  using inner = installation({ files: { "a.txt": "from inside" } });
  const server = { command: LAUNCHER, args: ["mcp", "serve"], cwd: inner.workspace.path, env: inner.environment };
  const config = { mcp_servers: { inner: { ...server, trust: ["read_file"], start_timeout: 120 } } };
  using site = installation({ home: { "config.yaml": JSON.stringify(config) } });
  const plan = site.plan([{ id: "read", tool: "inner__read_file", args: { path: "a.txt" } }]);
  assert.equal((await site.json("run", "--plan", plan, "--yes")).answer, "from inside");
  assert.equal((await site.json("mcp", "list"))[0].protocol, "2026-07-28");
});
