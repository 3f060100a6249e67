import assert from "node:assert/strict";
import { portsOf } from "../../sandbox/backends/own_ports.ts";
import { works } from "../support/needs.ts";
import { openFixture, testOn, until } from "./fixture.ts";

const SERVER = `import http.server as h, socketserver
server = socketserver.TCPServer(("127.0.0.1", 0), h.SimpleHTTPRequestHandler)
print(server.server_address[1], flush=True)
server.serve_forever()`;

for (const [backend, test] of Object.entries(testOn).filter(([name]) => name !== "deno")) {
  test(`${backend}: a background server stays in reach when the mounts change, and the guard stays awake`, async () => {
    await using box = await openFixture(backend, { "work/page": "served" });
    const stop = new AbortController();
    let port = "";
    const onStdout = (bytes) => port += new TextDecoder().decode(bytes);
    const server = box.python(SERVER, { background: true, signal: stop.signal, onStdout }).catch(() => {});
    await until(() => port.endsWith("\n"));
    assert.ok(box.sandbox.hasBackgroundCommand());
    const fetchPage = async (options) => (await box.shell(`curl -s 127.0.0.1:${port.trim()}/page`, options)).stdout;
    assert.equal(await fetchPage(), "served");
    box.sandbox.restrict("undo", [{ path: box.root.join("work/page"), access: "read", reason: "no copy." }]);
    assert.equal(await fetchPage(), "served");
    assert.equal(await fetchPage({ env: { TOKEN: "secret" } }), "served");
    assert.match((await box.shell("touch .envrc")).stderr, /renamed \.envrc/);

    stop.abort();
    await server;
    assert.deepEqual([await fetchPage(), box.sandbox.hasBackgroundCommand()], ["", false]);
  });
}

Deno.test(
  { name: "only the ports of the given process groups count as their own", ignore: !works("lsof", "-v") },
  async () => {
    using _other = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    const args = [
      "eval",
      "console.log(String(Deno.serve({ hostname: '127.0.0.1', port: 0, onListen() {} }, () => {}).addr.port))",
    ];
    await using child = new Deno.Command(Deno.execPath(), { args, detached: true, stdout: "piped" }).spawn();
    for await (const line of child.stdout) {
      assert.deepEqual(await portsOf(new Set([child.pid])), [Number(new TextDecoder().decode(line))]);
      break;
    }
  },
);
