import assert from "node:assert/strict";
import { isPublicAddress } from "../../../sandbox/egress/addresses.ts";
import { createEgress, hostMatches, isPrivateHost } from "../../../sandbox/egress/allowlist.ts";

// Nothing in this file connects or asks a real resolver.
const PUBLIC = "93.184.216.34";
const words = (text) => text.trim().split(/\s+/);

function setUp(options, dns = {}) {
  const [lookups, denials] = [[], []];
  const egress = createEgress({
    hosts: [],
    privateHosts: [],
    onDenied: (message) => denials.push(message),
    lookup: (name) => (lookups.push(name), Promise.resolve(dns[name] ?? [PUBLIC])),
    ...options,
  });
  const admit = (host, port = 443, signal = new AbortController().signal) => egress.admit(host, port, signal);
  return { admit, lookups, denials };
}

Deno.test("address ranges end where they should", () => {
  const special = words(`0.0.0.0 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 127.255.255.255
    169.254.169.254 168.63.129.16 172.16.0.0 172.31.255.255 192.0.0.192 192.168.1.1 198.19.255.255 203.0.113.9
    224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a9fe:a9fe 64:ff9b::10.0.0.1 64:ff9b:1::1
    fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 2001::1 2001:db8::1 2002:7f00:1:: example.com 1.2.3`);
  const open = words(`1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0
    169.253.255.255 172.15.255.255 172.32.0.0 192.169.0.0 198.20.0.0 223.255.255.255 2606:4700::1111
    2001:4860:4860:0:0:0:0:8888 ::ffff:8.8.8.8 64:ff9b::808:808`);
  assert.deepEqual(special.filter(isPublicAddress), []);
  assert.deepEqual(open.filter(isPublicAddress), open);
});

Deno.test("a private host is known in any spelling", () => {
  const spellings = words(`localhost LOCALHOST. app.localhost localhost:80 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0
    127.0.0.1. １２７。０。０。１ [::1] [::1]:80 0:0:0:0:0:0:0:1 [::ffff:7f00:1] %31%32%37.0.0.1`);
  assert.deepEqual(spellings.filter(isPrivateHost), spellings);
  assert.deepEqual(words("example.com localhost.example.com notlocalhost 8.8.8.8").filter(isPrivateHost), []);
});

Deno.test("patterns match whole names, and ports when they give one", () => {
  for (
    const [pattern, host, port, expected] of [
      ["example.com", "EXAMPLE.com.", 8080, true],
      ["bücher.example", "xn--bcher-kva.example", 443, true],
      ["example.com:443", "example.com", undefined, true],
      ["*.example.com", "a.b.example.com", 443, true],
      ["[::1]:80", "0::1", 80, true],
      ["::1", "[::1]", 80, true],
      ["example.com:443", "example.com", 80, false],
      ["example.com", "www.example.com", 443, false],
      ["example.com", "example.com.evil.test", 443, false],
      ["example.com", "evil.test@example.com", 443, false],
      ["example.com", "example.com/.evil.test", 443, false],
      ["example.com", "example.com\0", 443, false],
      ["*.example.com", "example.com", 443, false],
      ["*.example.com", "badexample.com", 443, false],
      ["*.0.0.1", "127.0.0.1", 443, false],
      ["*", "example.com", 443, false],
      ["", "", 443, false],
    ]
  ) assert.equal(hostMatches(pattern, host, port), expected, `${pattern} ${host}`);
});

Deno.test("an ungranted host is denied without a look-up, naming the flag", async () => {
  const { admit, lookups, denials } = setUp({ hosts: ["api.test:443"] });
  const message = /data\.evil\.test:443.*--allow-host data\.evil\.test:443/;
  await assert.rejects(admit("data.evil.test"), { name: "DeniedError", message });
  assert.match(denials[0], message);
  await assert.rejects(admit("api.test", 22), /--allow-host api\.test:22/);
  await assert.rejects(admit("api.test", 70_000), /not a host and port/);
  assert.deepEqual(lookups, []);
  assert.deepEqual(await admit("API.test."), [PUBLIC]);
  assert.deepEqual(lookups, ["api.test"]);
});

Deno.test("private addresses need the flag, even one among public ones", async () => {
  const dns = { "mixed.test": [PUBLIC, "10.0.0.5"], "gone.test": [] };
  const hosts = ["*.test", "127.0.0.1", "localhost"];
  const planned = setUp({ hosts }, dns);
  await assert.rejects(planned.admit("mixed.test"), /private address 10\.0\.0\.5.*--allow-host mixed\.test/);
  for (const host of ["127.0.0.1", "0x7f.1", "localhost"]) await assert.rejects(planned.admit(host), /private address/);
  await assert.rejects(planned.admit("gone.test"), { name: "ToolError", message: /Cannot find the host gone\.test/ });
  const flagged = setUp({ privateHosts: hosts }, dns);
  assert.deepEqual(await flagged.admit("mixed.test"), dns["mixed.test"]);
  assert.deepEqual(await flagged.admit("0x7f.1"), ["127.0.0.1"]);
});

Deno.test("a person is asked once for each host and port, and approves only what they saw", async () => {
  const asked = [];
  const ask = (host, port) => (asked.push(`${host}:${port}`), Promise.resolve(port === 443));
  const { admit } = setUp({ ask }, { "inside.test": ["192.168.0.2"] });
  assert.deepEqual(await Promise.all([admit("a.test"), admit("A.test")]), [[PUBLIC], [PUBLIC]]);
  for (const _ of [1, 2]) await assert.rejects(admit("a.test", 80), /not granted/);
  assert.deepEqual(await admit("127.1"), ["127.0.0.1"]);
  await assert.rejects(admit("inside.test"), /resolves to the private address/);
  assert.deepEqual(asked, ["a.test:443", "a.test:80", "127.0.0.1:443", "inside.test:443"]);
});

Deno.test("waiting for a person ends with the signal", async () => {
  const stop = new AbortController();
  const waiting = setUp({ ask: () => new Promise(() => {}) }).admit("a.test", 443, stop.signal);
  stop.abort(new Error("cancelled"));
  await assert.rejects(waiting, /cancelled/);
});
