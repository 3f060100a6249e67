/** Runs the built daemon for an `installation()`, on a free port. */
import assert from "node:assert/strict";
import { runningDaemon } from "../../src/daemon/instance.ts";
import { eventually } from "./agentcore.ts";

/** Declare it with `await using`, after the site. It must then stop cleanly, unless the test has ended it. */
export async function startDaemon(site, { env, args = [] } = {}) {
  const { child, finished } = site.start(["daemon", "--port", "0", ...args], { env });
  let result;
  finished.then((value) => result = value, (error) => result = { err: String(error) });

  const { port } = await eventually(() => {
    assert.ok(!result, `the daemon did not start: ${result?.err}`);
    const instance = runningDaemon(site.home.path);
    return instance?.pid === child.pid && instance;
  }, "the daemon listens");

  let ended = false;
  function end(signal) {
    if (!ended && !result) child.kill(signal);
    ended = true;
    return finished;
  }

  return {
    url: `http://127.0.0.1:${port}`,
    port,
    child,
    finished,
    /** The records of its log so far, those of earlier daemons of this site included. */
    log: () =>
      site.home.has("logs/daemon.log")
        ? site.home.read("logs/daemon.log").split("\n").slice(0, -1).map((line) => JSON.parse(line))
        : [],
    health: () => runningDaemon(site.home.path)?.health,
    /** Each gives the exit status and the output. */
    stop: () => end("SIGTERM"),
    kill: () => end("SIGKILL"),
    async [Symbol.asyncDispose]() {
      if (ended || result) return void await finished;
      const { code, err } = await end("SIGTERM");
      assert.equal(code, 0, err);
    },
  };
}
