import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { testNeeding, works } from "../support/needs.ts";
import { loopbackEgress, makeCertificate, startServer } from "./egress/loopback.ts";
import { openFixture, testOn } from "./fixture.ts";

const CLIENTS = {
  typescript: (url) =>
    `const reply = await fetch("${url}", { method: "POST", body: "hi" }); console.log(await reply.text())`,
  shell: (url) => `curl -sSL -d hi --post302 ${url}; echo`,
  python: (url) => `from urllib.request import urlopen\nprint(urlopen("${url}", b"hi").read().decode())`,
};

for (const [backend, test] of Object.entries(testOn)) {
  const testWithTls = backend === "deno" ? testNeeding("openssl", works("openssl", "version")) : test;

  testWithTls(`${backend}: every client reaches a granted host by HTTP and HTTPS, and no other`, async () => {
    // A unix socket's path has a limit that this folder is past.
    await using box = await openFixture(backend, {}, (root) => ({ home: root.join("long".repeat(30)) }));
    const certificate = makeCertificate(box.root);
    box.root.write("work/cert.pem", certificate.cert);
    const trust = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "DENO_CERT", "NODE_EXTRA_CA_CERTS"];
    const env = Object.fromEntries(trust.map((name) => [name, box.root.join("work/cert.pem")]));
    const answer = ({ url, body }) => new Response(`${url.protocol} ${body}`);
    await using plain = startServer(answer);
    await using secure = startServer(answer, certificate);
    const egress = loopbackEgress("site.test");

    for (const language of box.sandbox.languages) {
      const get = async (url, options) => {
        const { stdout, stderr } = await box.run({ language, code: CLIENTS[language](url) }, { env, ...options });
        return stdout + stderr;
      };
      assert.equal(await get(`http://site.test:${plain.port}/`, { egress }), "http: hi\n", language);
      assert.equal(await get(`https://site.test:${secure.port}/`, { egress }), "https: hi\n", language);
      assert.match(await get(`http://other.test:${plain.port}/`, { egress }), /--allow-host other\.test/, language);
      await get(`http://127.0.0.1:${plain.port}/`, {});
    }
    assert.equal(plain.requests.length, box.sandbox.languages.length);
  });

  test(`${backend}: commands that run at once each have their own list, and each redirect is checked`, async () => {
    await using box = await openFixture(backend);
    await using server = startServer(({ url }) =>
      url.searchParams.has("to")
        ? Response.redirect(`http://${url.searchParams.get("to")}:${url.port}/`)
        : new Response("")
    );
    const code =
      `for (const place of ["a.test:PORT/", "b.test:PORT/", "a.test:PORT/?to=a.test", "a.test:PORT/?to=b.test"]) {
      const reply = await fetch("http://" + place.replace("PORT", "${server.port}"));
      console.log(String(reply.status), await reply.text().then(() => ""));
    }`;
    const results = await Promise.all(
      ["a.test", "b.test"].map((host) => box.typescript(code, { egress: loopbackEgress(host) })),
    );
    assert.deepEqual(results.map(({ stdout }) => stdout.match(/\d+/g).join(" ")), [
      "200 403 200 403",
      "403 200 403 403",
    ]);
  });

  test(`${backend}: megabytes cross the proxy unchanged, both ways`, async () => {
    await using box = await openFixture(backend);
    await using server = startServer(({ body }) => new Response(body));
    const text = Array.from({ length: 500_000 }, (_, n) => n).join();
    box.root.write("work/big", text);
    const code =
      `const reply = await fetch("http://site.test:${server.port}/", { method: "POST", body: Deno.readFileSync("big") });
      console.log(require("crypto").createHash("sha256").update(await reply.bytes()).digest("hex"))`;
    const { stdout } = await box.typescript(code, { egress: loopbackEgress("site.test") });
    assert.equal(stdout, `${createHash("sha256").update(text).digest("hex")}\n`);
  });

  if (backend === "deno") continue;

  test(`${backend}: a command reaches its own server on localhost, and a granted one of the host's`, async () => {
    await using box = await openFixture(backend, { "work/page": "own" });
    await using server = startServer(() => new Response("host"));
    const code = `import http.server, subprocess, sys, threading
own = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=own.serve_forever, daemon=True).start()
for flag, port in [("-s", own.server_port), ("-sp", own.server_port), ("-s", ${server.port})]:
    subprocess.run(["curl", flag, f"http://127.0.0.1:{port}/page"])
sys.exit(7)`;
    const { stdout, code: status } = await box.python(code, { egress: loopbackEgress(`127.0.0.1:${server.port}`) });
    assert.deepEqual([stdout, status], ["ownownhost", 7]);
  });
}
