import assert from "node:assert/strict";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import { httpFetch } from "../../src/tools/web/tools.ts";
import { loopbackEgress, makeCertificate, outputOf, startServer } from "../sandbox/egress/loopback.ts";
import { testNeeding, works } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { call } from "./call.ts";

/** No resolver knows site.test, so an answer proves that the admitted address was used. */
const fetchFrom = ({ port }, { path = "/", ...args } = {}, context = {}) =>
  call(httpFetch, { url: `http://site.test:${port}${path}`, ...args }, {
    egress: loopbackEgress("site.test"),
    ...context,
  });
const redirectTo = (location, status = 302) => new Response(null, { status, headers: { location } });
const latin1 = (text) => Uint8Array.from(text, (character) => character.charCodeAt(0));

async function fetchBody(body, headers, args) {
  await using server = startServer(() => new Response(body, { headers }));
  return await fetchFrom(server, args);
}

Deno.test("only a plain GET or HEAD is low risk", () => {
  const risky = (args) => httpFetch.highRisk({ url: "https://site.test", ...args });
  assert.deepEqual([{}, { method: "get" }, { method: "HEAD" }].filter(risky), []);
  const changes = [{ method: "post" }, { method: "DELETE" }, { headers: { "X-HTTP-Method-Override": "DELETE" } }];
  assert.deepEqual(changes.filter(risky), changes);
});

Deno.test("a page becomes text unless raw is asked for, and JSON is left as it is", async () => {
  const [page, headers] = ['<h1>Hi</h1><a href="//b.test/x">more</a>', { "content-type": "text/html" }];
  assert.equal(await fetchBody(page, headers), "# Hi\n\n[more](http://b.test/x)");
  assert.equal(await fetchBody(page, headers, { raw: true }), page);
  const json = '{"id": 12345678901234567890, "tag": "<b>"}';
  assert.equal(await fetchBody(json, headers), json);
  assert.equal(await fetchBody(null), "[200 OK, with no content]");
  assert.match(await fetchBody("x", { "x-size": "7" }, { method: "head" }), /^200 OK\n[^]*x-size: 7/);
  assert.match(
    await fetchBody("%PDF", { "content-type": "application/pdf" }),
    /^\[Binary content \(application\/pdf, 4 bytes/,
  );
  assert.match(await fetchBody(latin1("a\0b")), /^\[Binary content/);
});

Deno.test("the character set comes from the mark, the header, the markup or the bytes", async () => {
  for (
    const [bytes, type, expected] of [
      ["\xef\xbb\xbfcaf\xc3\xa9", "text/plain; charset=latin1", "café"],
      ["\xff\xfeh\0i\0", "text/plain", "hi"],
      ['<meta charset="utf-8">\x93\xfa\x96\x7b', 'text/html; charset="Shift_JIS"', "日本"],
      ['<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">\xe4\xe0', "text/html", "да"],
      [`<!--${" ".repeat(2000)}--><meta charset="windows-1251">\xe4\xe0`, "text/html", "да"],
      ['<?xml encoding="windows-1251"?>\xe4\xe0', "text/xml", '<?xml encoding="windows-1251"?>да'],
      ["caf\xc3\xa9", "text/plain; charset=nonsense", "café"],
      ["caf\xe9 \x80", "text/csv", "café €"],
    ]
  ) assert.equal(await fetchBody(latin1(bytes), { "content-type": type }), expected);
});

Deno.test("compressed replies are unpacked, up to the size limit", async () => {
  for (const [coding, pack] of Object.entries({ gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync })) {
    assert.equal(await fetchBody(pack("hello"), { "content-encoding": coding }), "hello");
  }
  await assert.rejects(fetchBody("not gzip", { "content-encoding": "gzip" }), { name: "ToolError" });
  const bomb = new Blob(Array(2_000).fill(gzipSync("a".repeat(1e6))));
  await using server = startServer(() => new Response(bomb, { headers: { "content-encoding": "gzip" } }));
  let [size, last] = [0];
  await fetchFrom(server, {}, { stdout: (bytes) => size += (last = bytes).length });
  assert.equal(Math.round(size / 1e6), 100);
  assert.equal(new TextDecoder().decode(last), "\n[Cut at the limit of 100 MB]");
});

Deno.test("a POST carries its body and headers", async () => {
  await using server = startServer(() => new Response("made", { status: 201 }));
  assert.equal(
    await fetchFrom(server, { path: "/a b?q=é#x", method: "POST", body: '{"a":"é"}', headers: { "X-A": "1" } }),
    "made",
  );
  const [{ url, body, headers }] = server.requests;
  assert.equal(url.href, `http://site.test:${server.port}/a%20b?q=%C3%A9`);
  assert.deepEqual([body, headers.get("x-a"), headers.get("content-type")], ['{"a":"é"}', "1", "application/json"]);
});

Deno.test("a call that is malformed or ungranted sends nothing", async () => {
  await using server = startServer(() => new Response());
  for (
    const [args, message] of [
      [{ url: "file:///notes.txt" }, /starts with https/],
      [{ url: "site.test" }, /starts with https/],
      [{ url: `http://site.test@other.test:${server.port}/` }, /--allow-host other\.test/],
      [{ url: `http://0x7f.1:${server.port}/` }, /private address.*--allow-host 127\.0\.0\.1/],
      [{ body: "data" }, /A GET has no body/],
      [{ method: "CONNECT" }, /must be one of/],
      [{ headers: { Host: "other.test" } }, /host is set for you/],
      [{ headers: { a: "b\r\nHost: other.test" } }, /one line/],
    ]
  ) await assert.rejects(async () => await fetchFrom(server, args), message);
  assert.deepEqual(server.requests, []);
});

Deno.test("each redirect is admitted anew, and takes no credential or body to another origin", async () => {
  await using other = startServer(() => new Response("there"));
  await using server = startServer(({ url }) =>
    url.pathname === "/end"
      ? new Response("here")
      : redirectTo(url.searchParams.get("to") ?? "/", url.searchParams.get("as") ?? 302)
  );
  const headers = { Authorization: "a", Cookie: "b", "X-Api-Key": "c" };
  const credentials = (request) => Object.keys(headers).map((name) => request.headers.get(name));
  assert.equal(await fetchFrom(server, { path: "/?to=/end", headers, method: "POST", body: "x" }), "here");
  const last = server.requests.at(-1);
  assert.deepEqual([last.method, last.body, ...credentials(last)], ["GET", "", "a", "b", "c"]);

  const path = `/?to=http://site.test:${other.port}/`;
  assert.equal(await fetchFrom(server, { path, headers }), "there");
  assert.equal(await fetchFrom(server, { url: `http://me:p%40ss@site.test:${server.port}${path}` }), "there");
  assert.equal(server.requests.at(-1).headers.get("authorization"), `Basic ${btoa("me:p@ss")}`);
  await assert.rejects(fetchFrom(server, { path: `${path}&as=307`, method: "PUT", body: "x" }), /a call of its own/);
  await assert.rejects(fetchFrom(server, { path: `/?to=http://127.0.0.1:${other.port}/` }), { name: "DeniedError" });
  await assert.rejects(fetchFrom(server, { path: "/?to=file:///notes.txt" }), /not an http or https address/);
  await assert.rejects(fetchFrom(server), /more than 10 times/);
  assert.deepEqual(other.requests.map(credentials), Array(2).fill([null, null, null]));
});

Deno.test("an error status is a ToolError with the server's words and without the query", async () => {
  await using server = startServer(() =>
    new Response("<p>Gone</p>", { status: 404, headers: { "content-type": "text/html" } })
  );
  const message = `http://site.test:${server.port}/a answered 404 Not Found\nGone`;
  await assert.rejects(fetchFrom(server, { path: "/a?token=1" }), { name: "ToolError", message });
});

Deno.test("a server that stalls, breaks off or is down is an error, never a short answer", async () => {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const start = "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart";
  const stop = new AbortController();
  for (
    const [answer, then, context, expected] of [
      ["", () => {}, { timeoutMs: 300 }, /took more than 0.3 seconds/],
      [start, () => {}, { timeoutMs: 300 }, /took more than 0.3 seconds/],
      [start, (connection) => connection.closeWrite(), {}, /broke off/],
      ["", (connection) => connection.closeWrite(), {}, /broke off|without an answer/],
      ["nonsense\r\n\r\n", () => {}, {}, /ToolError: Cannot fetch/],
      [start, () => stop.abort(new Error("cancelled")), { signal: stop.signal }, /cancelled/],
    ]
  ) {
    const failed = assert.rejects(fetchFrom(listener.addr, {}, context), expected);
    using connection = await listener.accept();
    await connection.read(new Uint8Array(1_000));
    await connection.write(latin1(answer));
    await then(connection);
    await failed;
  }
  listener.close();
  await assert.rejects(fetchFrom(listener.addr), /the connection was refused/);
});

testNeeding("openssl", works("openssl", "version"))(
  "HTTPS checks the certificate, and ignores proxy variables",
  async () => {
    using folder = tempFolder();
    await using server = startServer(() => new Response("secure"), makeCertificate(folder));
    await using proxy = startServer(() => new Response("proxied"));
    await assert.rejects(fetchFrom(server, { url: `https://site.test:${server.port}/` }), /certificate|issuer/i);
    const script = `
    import { httpFetch } from "${import.meta.resolve("../../src/tools/web/tools.ts")}";
    const context = { egress: { admit: () => ["127.0.0.1"] }, signal: new AbortController().signal, timeoutMs: 20000 };
    for (const host of ["site.test", "other.test"]) {
      console.log(await httpFetch.run({ url: "https://" + host + ":${server.port}/" }, context).catch((error) => error.message));
    }`;
    const { HOME, DENO_DIR } = Deno.env.toObject();
    const env = {
      HOME,
      ...DENO_DIR && { DENO_DIR },
      DENO_CERT: folder.join("cert.pem"),
      HTTPS_PROXY: `http://127.0.0.1:${proxy.port}`,
    };
    assert.match(
      await outputOf(Deno.execPath(), ["eval", "--cached-only", script], env),
      /^secure\nCannot fetch https:\/\/other\.test.*cert/i,
    );
    assert.deepEqual([server.requests.length, proxy.requests.length], [1, 0]);
  },
);
