import assert from "node:assert/strict";
import { chooseBackend, describeSandbox, openSandbox } from "../../sandbox/open.ts";
import { checkPrograms } from "../../sandbox/program_checks.ts";
import { PATH, slow, testNeeding } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { openFixture, policyIn, sandboxSettings, testOn } from "./fixture.ts";

const testOnLinux = testNeeding("Linux", Deno.build.os === "linux");
const signal = new AbortController().signal;

/** A machine whose PATH holds only these shell scripts. */
function machineWith(root, scripts) {
  for (const [name, code] of Object.entries(scripts)) {
    root.write(`bin/${name}`, `#!/bin/sh\n${code}\n`);
    Deno.chmodSync(root.join("bin", name), 0o755);
  }
  return { PATH: root.join("bin"), HOME: root.join("user") };
}

testOnLinux("with only a Docker client, auto takes deno, and remembers that", async () => {
  using root = tempFolder();
  const hostEnv = machineWith(root, { docker: `echo "$1" >> ${root.join("calls")}; exit 1` });
  for (const _ of [1, 2]) {
    const { backend, languages } = await chooseBackend(sandboxSettings("auto"), hostEnv);
    assert.deepEqual([backend, languages], ["deno", ["typescript"]]);
  }
  assert.equal(root.read("calls"), "version\n");
});

slow(testOnLinux)("a backend that confines nothing, or cannot start, fails its probe", async () => {
  const cases = [
    ['while [ "$1" != -- ]; do shift; done; shift; exec "$@"', /let a command read a file outside/],
    ["echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", /uid map.*AppArmor/],
    ["exit 0", /cannot run a command/],
  ];
  for (const [bwrap, message] of cases) {
    using root = tempFolder();
    const hostEnv = machineWith(root, { bwrap });
    await assert.rejects(openSandbox(policyIn(root, "bubblewrap", { hostEnv }), signal), {
      name: "InputError",
      message,
    });
    assert.equal((await chooseBackend(sandboxSettings("auto"), hostEnv)).backend, "deno");
  }
});

testOn.bubblewrap("a backend that hides files, but lets a write or a connection through, fails its probe", async () => {
  const cases = [["--ro-bind) a=--bind", /write a file outside/], ["--new-session) a=--share-net", /connect to this/]];
  for (const [swap, message] of cases) {
    using root = tempFolder();
    const bwrap = `for a; do shift; case $a in ${swap};; esac; set -- "$@" "$a"; done; PATH=${PATH} exec bwrap "$@"`;
    const hostEnv = machineWith(root, { bwrap });
    await assert.rejects(openSandbox(policyIn(root, "bubblewrap", { hostEnv }), signal), { message });
  }
});

testOn.bubblewrap("each program is tried inside the sandbox, and one that fails there gets a remedy", async () => {
  using root = tempFolder({ "elsewhere/git": "" });
  const { PATH: bin } = machineWith(root, { git: `cat ${root.join("elsewhere/git")}` });
  const checks = await checkPrograms(policyIn(root, "bubblewrap", { hostEnv: { PATH: `${bin}:${PATH}` } }));
  const states = checks.map(({ name, state }) => `${name} ${state}`);
  assert.deepEqual(states, ["git fails", "python works", "here-document works", "typescript works"]);
  assert.match(checks[0].detail, /sandbox\.read_paths/);
});

testOnLinux("a named backend that is missing is an error with the remedy, never another backend", async () => {
  const remedies = { bubblewrap: /install bubblewrap/, seatbelt: /only on macOS/, docker: /install Docker/ };
  for (const [backend, message] of Object.entries(remedies)) {
    await assert.rejects(chooseBackend(sandboxSettings(backend), { PATH: "/nonexistent" }), {
      name: "InputError",
      message,
    });
  }
});

Deno.test("a workspace that is missing, the root or agentcore's own folder is refused", async () => {
  using root = tempFolder();
  const policy = policyIn(root, "deno");
  for (const workspace of [root.join("missing"), "/", policy.home]) {
    await assert.rejects(openSandbox({ ...policy, workspace }, signal), {
      name: "InputError",
      message: /Cannot open a sandbox in/,
    });
  }
});

testOn.bubblewrap("the description gives each backend's state, its limits and what stays readable", async () => {
  using root = tempFolder({ "user/.tool/bin/x": "" });
  const { hostEnv } = policyIn(root, "auto", {
    hostEnv: { PATH: `${root.join("user/.tool/bin")}:${Deno.env.get("PATH")}` },
  });
  const { chosen, backends } = await describeSandbox(sandboxSettings("auto", { read_paths: ["/data"] }), hostEnv);
  const [bubblewrap, seatbelt] = backends;
  assert.equal(chosen, "bubblewrap");
  assert.deepEqual(seatbelt, { backend: "seatbelt", available: false, reason: "it exists only on macOS" });
  assert.equal(bubblewrap.limits.cpu, "not enforced");
  for (const path of ["/usr", root.join("user/.tool/bin"), "/data"]) {
    assert.ok(bubblewrap.readOnly.includes(path), path);
  }
});

testOn.docker("docker: the image has uv, and a runtime that the engine lacks is named", async () => {
  await using box = await openFixture("docker");
  assert.match((await box.shell("uv --version")).stdout, /^uv \d/);
  const policy = policyIn(box.root, "docker", { settings: { runtime: "absent" } });
  await assert.rejects(openSandbox(policy, signal), { name: "InputError", message: /did not start.*absent/ });
});

testOn.docker("docker: a build shows its progress, and a failed one names the setting", async () => {
  using root = tempFolder();
  const lines = [];
  const policy = policyIn(root, "docker", {
    settings: { base_image: "Not An Image" },
    onProgress: (line) => lines.push(line),
  });
  await assert.rejects(openSandbox(policy, signal), {
    name: "InputError",
    message: /cannot build.*sandbox\.base_image/,
  });
  assert.match(lines[0], /^Building the sandbox image/);
  assert.ok(lines.length > 2);
});
