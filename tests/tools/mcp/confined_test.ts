import assert from "node:assert/strict";
import { mcpServerTools } from "../../../src/service/mcp.ts";
import { dockerHost, sandboxSettings, testOn } from "../../sandbox/fixture.ts";
import { TEST_SERVER, testServer } from "../../support/mcp/peers.ts";
import { inProcess } from "../../support/service.ts";
import { tempFolder } from "../../support/temp.ts";
import { serve } from "../../support/web.ts";

function withConfined(backend, reach) {
  const server = testServer({}, {
    trust: ["*"],
    start_timeout: 600,
    ...reach,
    ...backend === "docker" && { command: "deno" },
  });
  const config = JSON.stringify({ sandbox: sandboxSettings(backend), mcp_servers: { s: server } });
  return inProcess({ home: { "config.yaml": config }, env: backend === "docker" ? { DOCKER_HOST: dockerHost } : {} });
}

for (const backend of ["bubblewrap", "docker"]) {
  testOn[backend](`${backend}: a server with paths and hosts reaches those and nothing else`, async () => {
    using root = tempFolder({ "read/a": "shown", "write/.git/hooks/x": "", "other/a": "hidden" });
    await using granted = serve();
    await using other = serve();
    const paths = { read_paths: [TEST_SERVER, root.join("read")], write_paths: [root.join("write")] };
    using t = await withConfined(backend, { ...paths, network: [granted.host] });
    const file = (verb, path) => [`s__file_${verb}`, { path }];
    const calls = {
      read: file("read", root.join("read/a")),
      write: file("write", root.join("write/b")),
      granted: ["s__get", { url: granted.url }],
      long: ["s__echo", { message: "x".repeat(150_000) }],
      elsewhere: file("read", root.join("other/a")),
      home: file("read", t.home.join("config.yaml")),
      readOnly: file("write", root.join("read/b")),
      hook: file("write", root.join("write/.git/hooks/x")),
      host: ["s__get", { url: other.url }],
    };
    const run = await t.start(Object.entries(calls).map(([id, [tool, args]]) => ({ id, tool, args })));
    const done = run.nodes.filter(({ status }) => status === "done").map(({ id, output }) => [id, output.slice(0, 5)]);
    assert.deepEqual(done, [["read", "shown"], ["write", "ok"], ["granted", "hello"], ["long", "xxxxx"]]);
    assert.deepEqual([root.read("write/b"), other.requests.length], ["written", 0]);
    assert.match(run.nodes.at(-1).error, /add 127.0.0.1:\d+ to the server's network/);
    assert.match(run.view.planned.cautions[0], /runs inside the sandbox/);
  });
}

Deno.test("a server that is to be confined does not start where nothing can confine it", async () => {
  using t = await withConfined("deno", { network: [] });
  await assert.rejects(mcpServerTools(t.service, "s"), /the deno sandbox cannot confine a program/);
});

Deno.test("a path that is missing, or is agentcore's own, is named", async () => {
  using missing = await withConfined("auto", { read_paths: ["/no/such/folder"] });
  await assert.rejects(mcpServerTools(missing.service, "s"), /name \/no\/such\/folder, which does not exist/);
  using own = await withConfined("auto", { write_paths: ["."] });
  await assert.rejects(mcpServerTools(own.service, "s"), /hides agentcore's own folder/);
});
