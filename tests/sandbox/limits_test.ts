import assert from "node:assert/strict";
import { tempFolder } from "../support/temp.ts";
import { dockerHost, isRunning, openFixture, policyIn, testOn, until } from "./fixture.ts";

/** macOS has no such program. */
const SETSID = Deno.build.os === "darwin" ? "" : "setsid";

/** A program that says "up" and never ends. It and what it starts carry `mark` in their environment. */
const endless = (backend, mark) =>
  backend === "deno" ? { language: "typescript", code: "console.log('up'); while (true);" } : {
    language: "shell",
    code: `export MARK=${mark}; trap '' TERM; (${SETSID} sleep 300 &); sleep 300 & echo up; wait`,
  };
/** A shell sets the mark itself, since a command that is given variables would not use the shared runner. */
const markFor = (backend, mark) => backend === "deno" ? { MARK: mark } : undefined;

for (const [backend, test] of Object.entries(testOn)) {
  test(`${backend}: a time-out, an abort and closing each end all that a command started`, async () => {
    await using box = await openFixture(backend);
    const mark = crypto.randomUUID();
    const env = markFor(backend, mark);
    const gone = () => until(() => !isRunning(mark));

    assert.equal((await box.run(endless(backend, mark), { env, timeoutMs: 300 })).limit, "time");
    await gone();

    for (const early of [false, true]) {
      const stop = new AbortController();
      const abort = () => stop.abort(new Error("stopped"));
      const result = box.run(endless(backend, mark), { env, signal: stop.signal, onStdout: abort });
      if (early) setTimeout(abort, 1);
      await assert.rejects(result, /stopped/);
      await gone();
    }

    assert.equal((await box.typescript("1", { timeoutMs: 1e12 })).code, 0);
    await assert.rejects(box.run(endless(backend, mark), { env, onStdout: () => box.sandbox.close() }), /closed/);
    await gone();
  });

  test(`${backend}: nothing outlives agentcore when that is killed`, async () => {
    using root = tempFolder();
    const mark = crypto.randomUUID();
    const child = new Deno.Command(Deno.execPath(), {
      args: ["run", "-A", "--no-check", import.meta.resolve("./drive.ts"), JSON.stringify(policyIn(root, backend))]
        .concat(JSON.stringify({ ...endless(backend, mark), env: markFor(backend, mark) })),
      stdout: "piped",
    }).spawn();
    const reader = child.stdout.getReader();
    assert.equal(new TextDecoder().decode((await reader.read()).value), "up\n");
    const containers = () =>
      backend === "docker" && new Deno.Command("docker", {
          args: ["--host", dockerHost, "ps", "--all", "--quiet", "--filter", `volume=${root.join("work")}`],
        }).outputSync().stdout.length > 0;
    if (Deno.build.os === "linux") await until(() => isRunning(mark));
    assert.deepEqual([isRunning(mark), containers()], [Deno.build.os === "linux", backend === "docker"]);

    child.kill("SIGKILL");
    await Promise.all([child.status, reader.cancel()]);
    await until(() => !isRunning(mark) && !containers());
  });

  test(`${backend}: a command that takes too much memory is ended, and the next one runs`, async () => {
    await using box = await openFixture(backend, {}, { settings: { memory_mb: 128 } });
    const hoard =
      "const all = Array.from({ length: 8 }, () => new Uint8Array(50e6).fill(1)); setInterval(() => all, 99)";
    assert.equal((await box.typescript(hoard)).limit, "memory");
    assert.deepEqual(await box.typescript("console.log('next')"), { code: 0, stdout: "next\n", stderr: "" });
  });

  if (backend === "deno") continue;

  test(`${backend}: a command returns when it exits, and its background jobs end, but not its neighbour's`, async () => {
    await using box = await openFixture(backend);
    const mark = crypto.randomUUID();
    const neighbour = box.shell(`(${SETSID} sh -c 'touch up; until [ -e go ]; do sleep 0.02; done; touch alive' &)
      until [ -e alive ]; do sleep 0.02; done`);
    await until(() => box.root.has("work/up"));
    const result = await box.shell(`export MARK=${mark}; sleep 300 & (${SETSID} sleep 300 &); echo done`);
    assert.deepEqual(result, { code: 0, stdout: "done\n", stderr: "" });
    await until(() => !isRunning(mark));
    box.root.write("work/go", "");
    assert.equal((await neighbour).code, 0);
  });

  test(`${backend}: a command that starts too many processes is ended, and the next one runs`, async () => {
    await using box = await openFixture(backend, {}, { settings: { processes: 20 } });
    assert.equal((await box.shell("sh -ec 'for i in $(seq 80); do sleep 300 & done; wait'")).limit, "processes");
    assert.equal((await box.shell("echo next")).stdout, "next\n");
  });
}

testOn.docker("docker: commands share one container, whose runner they can neither read nor stop", async () => {
  await using box = await openFixture("docker");
  const first = await box.shell(
    "hostname; for signal in STOP KILL TERM USR1; do kill -$signal 1; done; readlink /proc/1/fd/0",
  );
  assert.equal(first.code, 1);
  assert.equal((await box.shell("hostname")).stdout, first.stdout);
});
