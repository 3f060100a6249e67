import { openSandbox } from "../../sandbox/open.ts";
import { hasBubblewrap, hasSeatbelt, PATH, testNeeding, works } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

/** tests/support/docker/start.sh prints these. No other engine is ever used. */
export const dockerHost = Deno.env.get("AGENTCORE_TEST_DOCKER_HOST");
const dockerBase = Deno.env.get("AGENTCORE_TEST_DOCKER_BASE");

const hasPrograms = ["git", "curl", "python3"].every((name) => works("sh", "-c", `command -v ${name}`));

/** `Deno.test`, for each backend that can run here. */
export const testOn = {
  bubblewrap: testNeeding("bubblewrap, git, curl and Python", hasBubblewrap() && hasPrograms),
  ...hasSeatbelt && { seatbelt: testNeeding("git, curl and Python", hasPrograms) },
  docker: testNeeding("the tests' Docker engine", Boolean(dockerHost && dockerBase) && hasPrograms),
  deno: Deno.test,
};

export function sandboxSettings(backend, changes = {}) {
  const limits = { memory_mb: 1024, cpus: 2, processes: 256 };
  return { backend, read_paths: [], passthrough_env: [], base_image: dockerBase, ...limits, ...changes };
}

/** A policy on temporary folders under `root`: `work`, agentcore's `data`, and the `user`'s home. */
export function policyIn(root, backend, { settings, hostEnv, ...changes } = {}) {
  const home = changes.home ?? root.join("data");
  const workspace = changes.workspace ?? root.join("work");
  for (const folder of [home, workspace, root.join("user")]) Deno.mkdirSync(folder, { recursive: true });
  return {
    workspace,
    home,
    scratch: `${home}/runs/1/scratch`,
    inputs: `${home}/runs/1/inputs`,
    write: true,
    git: false,
    hostEnv: {
      PATH,
      HOME: root.join("user"),
      DOCKER_HOST: dockerHost ?? `unix://${root.join("no-engine.sock")}`,
      ...hostEnv,
    },
    settings: sandboxSettings(backend, settings),
    ...changes,
  };
}

export async function capture(start, options = {}) {
  const output = { stdout: "", stderr: "" };
  const collect = (name) => {
    const decoder = new TextDecoder();
    return (bytes) => output[name] += decoder.decode(bytes, { stream: true });
  };
  const signal = new AbortController().signal;
  const exit = await start({
    timeoutMs: 60_000,
    signal,
    onStdout: collect("stdout"),
    onStderr: collect("stderr"),
    ...options,
  });
  return { ...exit, ...output };
}

/** An open sandbox on a temporary folder holding `files`. `changes` may be a function of that folder. */
export async function openFixture(backend, files = {}, changes = {}) {
  const root = tempFolder(files);
  const policy = policyIn(root, backend, typeof changes === "function" ? await changes(root) : changes);
  const sandbox = await openSandbox(policy, new AbortController().signal);
  const run = (program, options) => capture((all) => sandbox.exec(program, all), options);
  return {
    root,
    policy,
    sandbox,
    run,
    shell: (code, options) => run({ language: "shell", code }, options),
    python: (code, options) => run({ language: "python", code }, options),
    typescript: (code, options) => run({ language: "typescript", code }, options),
    install: (manager, ...names) => capture((options) => sandbox.install({ manager, names }, options)),
    async [Symbol.asyncDispose]() {
      await sandbox.close();
      root[Symbol.dispose]();
    },
  };
}

/** Whether a process has `mark` as its variable MARK. It sees into containers too, and sees nothing without /proc. */
export function isRunning(mark) {
  const pids = Deno.build.os === "linux" ? [...Deno.readDirSync("/proc")].filter(({ name }) => Number(name)) : [];
  return pids.some(({ name }) => {
    try {
      return Deno.readTextFileSync(`/proc/${name}/environ`).includes(`MARK=${mark}`);
    } catch {
      return false;
    }
  });
}

export async function until(condition) {
  for (let tries = 0; !condition(); tries++) {
    if (tries === 1500) throw new Error(`Gave up waiting for ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}
