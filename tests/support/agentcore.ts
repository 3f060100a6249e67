/** Runs the built product as a user would, in a fresh home and workspace, with a clean environment. */
import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { sleep } from "../../src/base/wait.ts";
import { deadUrl } from "./fake_models.ts";
import { hasBubblewrap, hasSeatbelt, PATH, testNeeding } from "./needs.ts";
import { tempFolder } from "./temp.ts";

/** The bundle's folder. `deno task test` builds it first. */
export const DIST = resolve(Deno.env.get("AGENTCORE_TEST_DIST") ?? join(import.meta.dirname, "../../dist"));

/** What the tests run as `agentcore`. */
export const LAUNCHER = resolve(Deno.env.get("AGENTCORE_TEST_BINARY") ?? join(DIST, "agentcore"));

/** Deno keeps its compiled code here. Sharing it saves every start a recompilation, and it holds no settings. */
const DENO_DIR = join(DIST, ".deno");

/** A line of a stack trace, unless it is of code that a run ran. */
const OWN_FRAME = /^\s+at (?!.*\/commands\/).*file:\S+\.js:\d+/m;

export const testWithShell = testNeeding("bubblewrap", hasSeatbelt || hasBubblewrap());

/** `files` fill the workspace and `home` the home folder. `servers` are fakes, whose variables are set. */
export function installation({ files = {}, home = {}, env = {}, servers = [], program = LAUNCHER } = {}) {
  const folders = { workspace: tempFolder(files), home: tempFolder(home), user: tempFolder() };
  const environment = {
    PATH,
    HOME: folders.user.path,
    AGENTCORE_HOME: folders.home.path,
    OLLAMA_HOST: deadUrl(),
    DOCKER_HOST: `unix://${folders.user.join("no-docker.sock")}`,
    DENO_DIR,
    TZ: "UTC",
    ...Object.assign({}, ...servers.map((server) => server.env)),
    ...env,
  };

  function start(args, { stdin, env, cwd = folders.workspace.path } = {}) {
    const child = new Deno.Command(program, {
      args,
      cwd,
      clearEnv: true,
      env: { ...environment, ...env },
      stdin: stdin === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    if (stdin !== undefined) new Blob([stdin]).stream().pipeTo(child.stdin).catch(() => {});
    const finished = child.output().then(({ code, stdout, stderr }) => {
      const [out, err] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
      assert.doesNotMatch(err, OWN_FRAME, "a stack trace was printed");
      return { code, out, err };
    });
    return { child, finished };
  }

  const run = (...args) => start(args).finished;

  /** Runs a command with --json, and gives what it printed, with its exit status as `code`. */
  async function json(...args) {
    const { code, out, err } = await run(...args, "--json");
    assert.ok(out, `nothing was printed, and the status was ${code}: ${err}`);
    return Object.assign(JSON.parse(out), { code, err });
  }

  let plans = 0;
  /** Stores a plan outside the workspace, and gives its path. */
  function plan(nodes, rest = {}) {
    const name = `plan-${++plans}.json`;
    folders.user.write(name, JSON.stringify({ goal: "A test", ...rest, nodes }));
    return folders.user.join(name);
  }

  return {
    ...folders,
    environment,
    start,
    run,
    json,
    plan,
    [Symbol.dispose]: () => Object.values(folders).forEach((folder) => folder[Symbol.dispose]()),
  };
}

export const shell = (id, command, rest = {}) => ({ id, tool: "shell", args: { command }, ...rest });
export const write = (id, path, content, rest = {}) => ({ id, tool: "write_file", args: { path, content }, ...rest });
export const call = (name, args) => ({ calls: [{ name, args }] });
export const PASS = '{"verdict": "pass", "findings": []}';
export const fail = (finding) => JSON.stringify({ verdict: "fail", findings: [finding] });
export const statuses = (run) => Object.fromEntries(run.nodes.map(({ id, status }) => [id, status]));

/** Waits for something that another process brings about. */
export async function eventually(check, what = String(check)) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline;) {
    const result = await check();
    if (result) return result;
    await sleep(20);
  }
  assert.fail(`This never came about: ${what}`);
}
