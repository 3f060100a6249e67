/** The built product with real servers, and with a client of the old SDK. */
import assert from "node:assert/strict";
import { call, eventually, installation, LAUNCHER, statuses } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { fakeAnthropic, fakeOllama, fakeOpenAi, freeUrl } from "../support/fake_models.ts";
import { peerPath, PEERS, testWithPeers, withServers } from "../support/mcp/peers.ts";
import { hasBubblewrap, slow, testNeeding } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

const testConfined = testNeeding("AGENTCORE_TEST_MCP and bubblewrap", PEERS !== undefined && hasBubblewrap());
const outputs = (run) => Object.fromEntries(run.nodes.map(({ id, output, error }) => [id, error ?? output]));
const filesystem = (folder) => ["node", peerPath("server-filesystem/dist/index.js"), folder];

/** server-everything would listen on every address. */
const ON_LOOPBACK = `import { Server } from "node:net"; const { listen } = Server.prototype;
  Server.prototype.listen = function (port, ready) { return listen.call(this, Number(port), "127.0.0.1", ready); };`;

testWithPeers("server-filesystem reads when trusted, writes when approved, and the write can be undone", async () => {
  using site = installation({ files: { "a.txt": "héllo" } });
  const added = await site.run("mcp", "add", "files", "--trust", "read_text_file", "--", ...filesystem("."));
  assert.match(added.out, /outside the sandbox[^]*14 tools; 1 trusted/);
  const plan = site.plan([
    { id: "read", tool: "files__read_text_file", args: { path: "a.txt" } },
    { id: "copy", tool: "files__write_file", args: { path: "b.txt", content: "{{read}}" } },
  ]);
  const parked = await site.json("run", "--plan", plan, "--yes");
  assert.deepEqual([parked.code, statuses(parked)], [3, { read: "done", copy: "waiting" }]);
  assert.deepEqual((await site.json("approve", parked.id)).files, [{ path: "b.txt", change: "added" }]);
  assert.equal(site.workspace.read("b.txt"), "héllo");
  await site.run("undo", parked.id, "--yes");
  assert.ok(!site.workspace.has("b.txt"));
});

testConfined("server-filesystem in the sandbox sees only its paths, whatever it is told to serve", async () => {
  using site = installation({ files: { "a.txt": "mine" } });
  using other = tempFolder({ "b.txt": "other" });
  await site.run("mcp", "add", "files", "--read", PEERS, "--write", ".", "--trust", "*", "--", ...filesystem("/"));
  const read = (id, path) => ({ id, tool: "files__read_text_file", args: { path } });
  const plan = site.plan([read("inside", site.workspace.join("a.txt")), read("outside", other.join("b.txt"))]);
  const { inside, outside } = outputs(await site.json("run", "--plan", plan, "--yes"));
  assert.equal(inside, "mine");
  assert.match(outside, /does not exist|ENOENT/);
});

testWithPeers("server-everything works over stdio and over HTTP, with every kind of content", async () => {
  const program = peerPath("server-everything/dist/index.js");
  const { port } = new URL(freeUrl());
  await using _http = new Deno.Command("node", {
    args: ["--import", `data:text/javascript,${ON_LOOPBACK}`, program, "streamableHttp"],
    clearEnv: true,
    env: { PATH: Deno.env.get("PATH"), PORT: port },
    stdout: "null",
    stderr: "null",
  }).spawn();
  const url = `http://127.0.0.1:${port}/mcp`;
  await eventually(() => fetch(url).then((response) => response.text(), () => false));

  for (const server of [{ command: "node", args: [program] }, { url }]) {
    using site = installation({ home: withServers({ all: { ...server, trust: ["*"] } }) });
    const calls = {
      "get-sum": [{ a: "2", b: 40 }, /is 42/],
      "list_resources": [{}, /demo:\/\/resource/],
      "read_resource": [{ uri: "demo://resource/dynamic/text/1" }, /plaintext resource/],
      "get-tiny-image": [{}, /\[image\/png, \d+ bytes\]/],
      "get-structured-content": [{ location: "Chicago" }, /"temperature":/],
      "get-resource-links": [{ count: 1 }, /: demo:\/\/resource/],
      "get-resource-reference": [{}, /plaintext resource/],
      "trigger-long-running-operation": [{ duration: 0.2, steps: 2 }, /completed/],
    };
    const plan = site.plan(Object.entries(calls).map(([id, [args]]) => ({ id, tool: `all__${id}`, args })));
    const run = await site.json("run", "--plan", plan, "--yes");
    assert.equal(run.status, "done", run.error);
    for (const [id, [, expected]] of Object.entries(calls)) assert.match(outputs(run)[id], expected);
  }
});

slow(testWithPeers)(
  "each provider takes all the schemas of server-everything, and Claude gets its picture",
  async () => {
    const all = { command: "node", args: [peerPath("server-everything/dist/index.js")], trust: ["*"] };
    for (const fake of [fakeAnthropic, fakeOpenAi, fakeOllama]) {
      await using provider = fake([call("all__get-tiny-image", {}), "A logo."]);
      using site = installation({ home: withServers({ all }), servers: [provider] });
      const tools = (await site.json("mcp", "tools")).map(({ name }) => name);
      const run = await site.json(
        "run",
        "--plan",
        site.plan([{ id: "look", prompt: "Look", tools }]),
        "--yes",
        "--no-audit",
      );
      assert.equal(run.answer, "A logo.", run.error);
      assert.equal(
        provider.requests[0].body.tools.filter((tool) => /all__/.test((tool.function ?? tool).name)).length,
        tools.length,
      );
      if (fake === fakeAnthropic) assert.match(JSON.stringify(provider.requests[1].body), /"media_type":"image\/png"/);
    }
  },
);

testWithPeers("a client of SDK 1 uses agentcore over stdio and over HTTP", async () => {
  const token = "old-client-9f2c41d07be6a3581c4e90d7";
  using site = installation({ env: { AGENTCORE_API_TOKEN: token } });
  await using daemon = await startDaemon(site);
  const script = `
    import { Client } from "@modelcontextprotocol/sdk/client/index.js";
    import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
    import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
    const [command, cwd, url] = process.argv.slice(1);
    const requestInit = { headers: { authorization: "Bearer ${token}" } };
    for (const transport of [
      new StdioClientTransport({ command, args: ["mcp", "serve"], cwd, env: process.env }),
      new StreamableHTTPClientTransport(new URL(url), { requestInit }),
    ]) {
      const client = new Client({ name: "old", version: "1" });
      await client.connect(transport);
      const { tools } = await client.listTools();
      const { content } = await client.callTool({ name: "calculate", arguments: { expression: "6 * 7" } });
      console.log(tools[0].name, content[0].text);
      await client.close();
    }`;
  const args = ["--input-type=module", "-e", script, LAUNCHER, site.workspace.path, `${daemon.url}/mcp`];
  const { stdout, stderr } = await new Deno.Command("node", { args, cwd: PEERS, clearEnv: true, env: site.environment })
    .output();
  assert.equal(new TextDecoder().decode(stdout), "run_task 42\nrun_task 42\n", new TextDecoder().decode(stderr));
});
