import assert from "node:assert/strict";
import { serveProxyConnection } from "../../../sandbox/egress/proxy.ts";
import { sleep } from "../../../src/base/wait.ts";
import { testNeeding, works } from "../../support/needs.ts";
import { tempFolder } from "../../support/temp.ts";
import { loopbackEgress, makeCertificate, outputOf, startServer } from "./loopback.ts";

const encode = (text) => new TextEncoder().encode(text);
const echo = ({ method, url, body }) => new Response(`${method} ${url.hostname}${url.pathname} ${body}`);

function startProxy(egress) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const stop = new AbortController();
  const serving = Array.fromAsync(listener, (client) => [serveProxyConnection(client, egress, stop.signal)]);
  const url = `http://127.0.0.1:${listener.addr.port}`;
  return {
    env: { http_proxy: url, https_proxy: url },
    async [Symbol.asyncDispose]() {
      listener.close();
      stop.abort();
      await Promise.all((await serving).flat());
    },
  };
}

/** Hands `text` to the proxy in pieces of `size` bytes, and gives the whole answer. */
async function exchange(text, { size = Infinity, hangUp = false } = {}) {
  const bytes = encode(text);
  const readable = new ReadableStream({
    start(controller) {
      for (let at = 0; at < bytes.length; at += size) controller.enqueue(bytes.slice(at, at + size));
      if (hangUp) controller.close();
    },
  });
  const answer = new TransformStream();
  const signal = new AbortController().signal;
  const served = serveProxyConnection({ readable, writable: answer.writable }, loopbackEgress("site.test"), signal);
  return (await Promise.all([new Response(answer.readable).text(), served]))[0];
}

const CLIENTS = {
  curl: (url, ca) => ["curl", ["-sS", "--cacert", ca, "-d", "hello", url]],
  python3: (url, ca) => ["python3", [
    "-c",
    `import ssl, urllib.request as r
print(r.urlopen("${url}", b"hello", context=ssl.create_default_context(cafile="${ca}")).read().decode(), end="")`,
  ]],
  deno: (url, ca) => [Deno.execPath(), [
    "eval",
    "--no-config",
    `--cert=${ca}`,
    `await (await fetch("${url}", { method: "POST", body: "hello" })).body.pipeTo(Deno.stdout.writable)`,
  ]],
};

for (const [name, commandFor] of Object.entries(CLIENTS)) {
  const present = works("openssl", "version") && (name === "deno" || works(name, "--version"));
  testNeeding(`${name} and openssl`, present)(`${name} reaches only the granted host, by HTTP and HTTPS`, async () => {
    using folder = tempFolder();
    await using plain = startServer(echo);
    await using secure = startServer(echo, makeCertificate(folder));
    await using proxy = startProxy(loopbackEgress("site.test"));
    const get = (url) => outputOf(...commandFor(url, folder.join("cert.pem")), { ...proxy.env, DENO_DIR: folder.path });
    assert.equal(await get(`http://site.test:${plain.port}/a`), "POST site.test/a hello");
    assert.equal(await get(`https://site.test:${secure.port}/b`), "POST site.test/b hello");
    assert.match(await get(`http://other.test:${plain.port}/`), /--allow-host other\.test/);
    assert.match(await get(`https://other.test:${secure.port}/`), /403|tunnel/);
    assert.deepEqual([plain.requests.length, secure.requests.length], [1, 1]);
  });
}

testNeeding("curl", works("curl", "--version"))("a redirect is checked, and a large upload arrives", async () => {
  using folder = tempFolder({ big: "x".repeat(3e6) });
  await using server = startServer(({ url, body }) =>
    body ? new Response(`${body.length}`) : Response.redirect(`http://other.test:${url.port}/`)
  );
  await using proxy = startProxy(loopbackEgress("site.test"));
  const curl = (...args) => outputOf("curl", ["-sS", ...args, `http://site.test:${server.port}/`], proxy.env);
  assert.match(await curl("-L"), /--allow-host other\.test/);
  assert.equal(await curl("-T", folder.join("big")), "3000000");
  assert.equal(await curl("-T", folder.join("big"), "-H", "Transfer-Encoding: chunked"), "3000000");
});

Deno.test("a connection carries one request, with the admitted Host, however its bytes are split", async () => {
  await using server = startServer(echo);
  const second = `GET http://other.test:${server.port}/ HTTP/1.1\r\nHost: other.test\r\n\r\n`;
  const first = `POST http://site.test:${server.port}?q HTTP/1.1\r\nhost: other.test\r\nProxy-Authorization: x\r\n`;
  for (
    const body of ["Content-Length: 2\r\n\r\nhi", "Transfer-Encoding: chunked\r\n\r\n2;x\r\nhi\r\n0\r\nA: b\r\n\r\n"]
  ) {
    for (const size of [1, Infinity]) {
      const answer = await exchange(first + body + second, { size });
      assert.match(answer, /^HTTP\/1.1 200[^]*Connection: close\r\n\r\nPOST site.test\/ hi$/);
    }
  }
  const seen = server.requests.map(({ headers }) => [headers.get("host"), headers.get("proxy-authorization")]);
  assert.deepEqual(seen, Array(4).fill([`site.test:${server.port}`, null]));
});

Deno.test("a doubtful request is refused and reaches no server", async () => {
  await using server = startServer(echo);
  const start = `POST http://site.test:${server.port}/ HTTP/1.1\r\n`;
  for (
    const head of [
      "GET / HTTP/1.1\r\nHost: site.test",
      `GET http://site.test@other.test:${server.port}/ HTTP/1.1`,
      "CONNECT site.test HTTP/1.1",
      "\x16\x03\x01",
      `${start}Content-Length: 1\r\nTransfer-Encoding: chunked`,
      `${start}Content-Length: 1\r\nContent-Length: 2`,
      `${start}Content-Length: -1`,
      `${start}Host : other.test`,
      `${start}A: b\rHost: other.test`,
      `${start}A: ${"b".repeat(70_000)}`,
      `${start}${"A: b\r\n".repeat(20_000)}`,
    ]
  ) assert.match(await exchange(`${head}\r\n\r\n`, { hangUp: true }), /^HTTP\/1.1 400 /, head.slice(0, 99));
  assert.deepEqual(server.requests, []);
});

Deno.test("a tunnel passes early bytes and a half-close on, and a dead server is a 502", async () => {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const request = `CONNECT site.test:${listener.addr.port} HTTP/1.1\r\n\r\nping`;
  const answer = exchange(request, { hangUp: true });
  using connection = await listener.accept();
  listener.close();
  let count = 0;
  for (let read; (read = await connection.read(new Uint8Array(9))) !== null;) count += read;
  await connection.write(encode(`${count} bytes`));
  await connection.closeWrite();
  assert.equal(await answer, "HTTP/1.1 200 Connection established\r\n\r\n4 bytes");
  assert.match(await exchange(request, { hangUp: true }), /^HTTP\/1.1 502 Cannot connect to site.test:\d+: .*refused/);
});

Deno.test("neither side is read faster than the other takes it, and the signal ends a stuck tunnel", async () => {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const block = new Uint8Array(1e6);
  const sent = { up: 0, down: 0 };
  const readable = new ReadableStream({
    start: (controller) => controller.enqueue(encode(`CONNECT site.test:${listener.addr.port} HTTP/1.1\r\n\r\n`)),
    pull: (controller) => (sent.up += block.length) < 2e8 ? controller.enqueue(block) : controller.close(),
  });
  let writes = 0;
  const writable = new WritableStream({ write: () => ++writes > 1 ? new Promise(() => {}) : undefined });
  const stop = new AbortController();
  const served = serveProxyConnection({ readable, writable }, loopbackEgress("site.test"), stop.signal);
  using connection = await listener.accept();
  const flooded = assert.rejects(async () => {
    while (true) sent.down += await connection.write(block);
  });
  for (let before = -1; before !== sent.up + sent.down && sent.down < 2e8; await sleep(100)) {
    before = sent.up + sent.down;
  }
  assert.ok(sent.up < 1e8 && sent.down < 1e8, JSON.stringify(sent));
  stop.abort();
  await Promise.all([served, flooded]);
});
