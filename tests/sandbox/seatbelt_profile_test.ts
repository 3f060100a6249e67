import assert from "node:assert/strict";
import { exclusivePorts } from "../../sandbox/backends/own_ports.ts";
import { seatbeltProfile } from "../../sandbox/backends/seatbelt_profile.ts";
import { explainFailure } from "../../sandbox/hints.ts";
import { chosenXcode, linksToPrograms, xcodeChoices } from "../../sandbox/toolchains.ts";
import { tempFolder } from "../support/temp.ts";

const rules = [
  { path: "/Users/me/work/a/data/run/home", access: "write" },
  { path: "/Users/me/work/.git", access: "read" },
  { path: "/Users/me/work/a/data", access: "hidden" },
  { path: "/Users/me/work", access: "write" },
  { path: "/tmp", access: "write", source: "/Users/me/work/a/data/run/tmp" },
  { path: "/usr", access: "read" },
];

const offline = { ports: [], socketFolder: "/run/tmp" };

/** Reads a profile's file rules as Seatbelt is reported to: the last line that matches decides. */
function allows(profile, operation, path) {
  const lines = profile.matchAll(/^\((allow|deny) ([^(]+)\((subpath|literal) "([^"]*)"\)\)$/gm);
  const matches = ([, , operations, kind, place]) =>
    operations.trim().split(" ").some((name) =>
      name.endsWith("*") ? operation.startsWith(name.slice(0, -1)) : name === operation
    ) &&
    (path === place || (kind === "subpath" && path.startsWith(`${place}/`)));
  return [...lines].findLast(matches)?.[1] === "allow";
}

Deno.test("the profile denies by default, and the deepest rule decides about a path", () => {
  const profile = seatbeltProfile(rules, offline);
  assert.ok(profile.startsWith("(version 1)\n(deny default)\n"));
  const expected = {
    "/usr/bin/git": [true, false],
    "/Users/me/.ssh/id": [false, false],
    "/Users/me": [false, false],
    "/Users/me/work-2/x": [false, false],
    "/Users/me/work/x": [true, true],
    "/Users/me/work/.git/hooks/x": [true, false],
    "/Users/me/work/a/data/.env": [false, false],
    "/Users/me/work/a/data/run/home/x": [true, true],
    "/Users/me/work/a/data/run/tmp/x": [true, true],
    "/tmp/x": [false, false],
  };
  for (const [path, access] of Object.entries(expected)) {
    assert.deepEqual([allows(profile, "file-read-data", path), allows(profile, "file-write-data", path)], access, path);
  }
  assert.ok(allows(profile, "file-read-metadata", "/Users/me/work/a/data/run"));
});

Deno.test("no folder above a guarded path can be renamed", () => {
  const profile = seatbeltProfile(rules, offline);
  const paths = ["", "/a", "/a/other", "/b"];
  assert.deepEqual(paths.map((path) => allows(profile, "file-write-unlink", `/Users/me/work${path}`)), [
    false,
    false,
    true,
    true,
  ]);
});

Deno.test("a writable folder cannot be swapped for a link, even if nothing in it is guarded", () => {
  const profile = seatbeltProfile([{ path: "/Users/me/work", access: "write" }], offline);
  assert.ok(!allows(profile, "file-write-unlink", "/Users/me/work"));
  assert.ok(allows(profile, "file-write-unlink", "/Users/me/work/x"));
});

Deno.test("a command may listen, but connects only to the given ports and the sockets in its temporary folder", () => {
  assert.deepEqual(seatbeltProfile(rules, { ...offline, ports: [4321] }).match(/.*network.*/g), [
    '(allow network-bind network-inbound (local ip "localhost:*") (local unix-socket (subpath "/run/tmp")))',
    '(allow network-outbound (remote unix-socket (subpath "/run/tmp")))',
    '(allow network-outbound (remote tcp "localhost:4321"))',
  ]);
});

Deno.test("an install reaches any host, but no unix socket except the resolver's", () => {
  assert.deepEqual(seatbeltProfile(rules, "all").match(/.*network-.*/g), [
    '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
  ]);
});

Deno.test("what the default leaves open is denied by name, before anything is allowed", () => {
  const profile = seatbeltProfile(rules, offline);
  const denials = profile.slice(0, profile.indexOf("(allow"));
  for (const name of ["process-info*", "file-link", "file-clone", "xpc-service-name-prefix", "fcntl-command 80 110"]) {
    assert.ok(denials.includes(name), name);
  }
  const places = ["/Users/me/work/x", "/Users/me/work/.git/config", "/Users/me/work/a/data/.env", "/Users/me/.ssh/id"];
  assert.deepEqual(places.filter((path) => allows(profile, "file-link", path)), places.slice(0, 1));
  assert.deepEqual(places.filter((path) => allows(profile, "file-clone", path)), places.slice(0, 2));
});

Deno.test("a port that another program or account also listens on is not a command's own", () => {
  const lsof = [
    "p11 g10 f3 tIPv6 n*:3000 f4 tIPv6 n[::1]:8000 f5 tIPv6 n[::1]:11434 f6 tIPv4 n*:5432",
    "p20 g20 f3 tIPv4 n127.0.0.1:11434 f4 tIPv4 n127.0.0.1:9000",
  ].join(" ").replaceAll(" ", "\n");
  const netstat = ["46 *.3000", "6 ::1.8000", "4 *.5432", "4 127.0.0.1.5432"]
    .map((row) => `tcp${row.replace(" ", "      0      0  ")}        *.*          LISTEN     `).join("\n");
  assert.deepEqual(exclusivePorts(new Set([10]), lsof, netstat), [3000, 8000]);
});

Deno.test("each link on the way to a toolchain can be followed, and nothing beside it can be read", () => {
  using root = tempFolder({ "versions/v1/bin/node": "", "aliases/other": "", "shells/other": "" });
  Deno.symlinkSync("../versions/v1", root.join("aliases/default"));
  Deno.symlinkSync("../aliases/default", root.join("shells/1"));
  const profile = seatbeltProfile([], "all", linksToPrograms({ PATH: root.join("shells/1/bin") }, []));
  for (const name of ["shells", "shells/1", "aliases", "aliases/default"]) {
    assert.ok(allows(profile, "file-read-metadata", root.join(name)), name);
    assert.ok(!allows(profile, "file-read-data", root.join(name)), name);
  }
});

Deno.test("the chosen Xcode is found behind a link, whatever its name", () => {
  using root = tempFolder({ "Xcode_16.app/Contents/Developer/x": "" });
  Deno.symlinkSync("Xcode_16.app", root.join("Xcode.app"));
  assert.equal(chosenXcode({ DEVELOPER_DIR: root.join("Xcode.app/Contents/Developer") })[0], root.join("Xcode_16.app"));
  const choices = xcodeChoices({ DEVELOPER_DIR: root.join("Xcode.app/Contents/Developer") });
  assert.ok(linksToPrograms({ PATH: "" }, choices).includes(root.join("Xcode.app")));
});

Deno.test("Seatbelt's wording gets the same hints", () => {
  const parts = { backend: "seatbelt", policy: { workspace: "/Users/me/work", scratch: "/scratch", write: true } };
  const all = [...rules, { path: "/Users/me/work/.git", access: "read", reason: "it needs the grant." }];
  const hints = {
    "fatal: Unable to create '/Users/me/work/.git/index.lock': Operation not permitted":
      /index\.lock: it needs the grant/,
    "touch: /Users/me/x: Operation not permitted": /only in the workspace/,
    "Error: connect EPERM 127.0.0.1:50123 - Local (0.0.0.0:0)": /background: true/,
    "sh: /tmp/x: Operation not permitted": /\$TMPDIR/,
    "socket.gaierror: [Errno 8] nodename nor servname provided, or not known": /--allow-host/,
  };
  for (const [line, hint] of Object.entries(hints)) assert.match(explainFailure(line, parts, () => all), hint);
});

Deno.test("a path cannot add to the profile", () => {
  const profile = seatbeltProfile([{ path: '/x\\")) (allow default) ;', access: "write" }], "all");
  const code = profile.replace(/"(\\.|[^"\\])*"/g, "");
  assert.doesNotMatch(code, /allow default|"/);
  assert.equal(code.split("(").length, code.split(")").length);
});
