import assert from "node:assert/strict";
import { seatbeltProfile } from "../../sandbox/backends/seatbelt_profile.ts";

const rules = [
  { path: "/Users/me/work/a/data/run/home", access: "write" },
  { path: "/Users/me/work/.git", access: "read" },
  { path: "/Users/me/work/a/data", access: "hidden" },
  { path: "/Users/me/work", access: "write" },
  { path: "/tmp", access: "write", source: "/Users/me/work/a/data/run/tmp" },
  { path: "/usr", access: "read" },
];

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
  const profile = seatbeltProfile(rules, "none");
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
  const profile = seatbeltProfile(rules, "none");
  const paths = ["", "/a", "/a/other", "/b"];
  assert.deepEqual(paths.map((path) => allows(profile, "file-write-unlink", `/Users/me/work${path}`)), [
    false,
    false,
    true,
    true,
  ]);
});

Deno.test("the network is closed, or open to the proxy's port alone", () => {
  assert.doesNotMatch(seatbeltProfile(rules, "none"), /network/);
  assert.deepEqual(seatbeltProfile(rules, { proxyPort: 4321 }).match(/.*network.*/g), [
    '(allow network-outbound (remote ip "localhost:4321"))',
  ]);
});

Deno.test("a path cannot add to the profile", () => {
  const profile = seatbeltProfile([{ path: '/x\\")) (allow default) ;', access: "write" }], "all");
  const code = profile.replace(/"(\\.|[^"\\])*"/g, "");
  assert.doesNotMatch(code, /allow default|"/);
  assert.equal(code.split("(").length, code.split(")").length);
});
