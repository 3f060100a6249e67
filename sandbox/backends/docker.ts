import { join } from "node:path";
import { entriesOf } from "../paths.ts";
import { protectiveMounts, type Rule, toMounts } from "../rules.ts";
import { RUNNER_ENV, writeRunner } from "../runner/launch.ts";
import { HOLDER, holdNetwork } from "../runner/network.ts";
import { type RunnerNetwork, RunnerPool } from "../runner/pool.ts";
import type { SandboxPolicy } from "../sandbox.ts";
import { venvOf } from "../venv.ts";
import { ask, dockerClient } from "./docker_client.ts";
import { prepareImage } from "./docker_image.ts";
import type { Driver } from "./driver.ts";

const ENGINE_TIMEOUT_MS = 3000;
const REMOVE_TIMEOUT_MS = 5000;
/** Docker Desktop is reported to drop a nested mount about a second after a container starts. */
const DESKTOP_SETTLE_MS = 2000;
/** What the runner itself takes, on top of the commands' limits. */
const RUNNER = { memoryMb: 64, threads: 24 };

interface DockerEngine {
  OperatingSystem?: string;
  NCPU: number;
  MemoryLimit: boolean;
  PidsLimit: boolean;
  CpuCfsQuota: boolean;
  SecurityOptions: string[] | null;
}

export const docker: Driver = {
  slowToOpen: true,

  async inspect(_settings, hostEnv) {
    const engine = await findEngine(hostEnv);
    const cap = (supported: boolean): string =>
      supported ? "a hard cap on the container" : "not enforced by this engine";
    const [memory, processes, cpu] = [cap(engine.MemoryLimit), cap(engine.PidsLimit), cap(engine.CpuCfsQuota)];
    const limits = { time: "enforced", memory, processes, cpu };
    return { languages: ["shell", "typescript", "python"], limits, network: true, readOnly: [] };
  },

  async open(policy, folders, { signal, firstRules }) {
    const client = dockerClient(policy.hostEnv);
    const [engine, image] = await Promise.all([findEngine(policy.hostEnv), prepareImage(client, policy, signal)]);
    const runnerArgs = writeRunner(folders.backend);
    const pool = new RunnerPool(folders, (rules, network) => {
      const name = `agentcore-${crypto.randomUUID()}`;
      const child = client([
        ...["run", "--rm", "--interactive", "--name", name, ...confinement(policy, engine)],
        ...["--network", networkName(network), ...mountFlags(rules), "--entrypoint", "deno", image, ...runnerArgs],
      ]);
      async function destroy(): Promise<void> {
        await ask(client, ["rm", "--force", name], AbortSignal.timeout(REMOVE_TIMEOUT_MS));
        // If the engine hangs, so does its client.
        await child[Symbol.asyncDispose]();
      }
      const mounts = protectiveMounts(rules);
      const mayLoseMounts = mounts.length > 0 && engine.OperatingSystem?.includes("Docker Desktop");
      return { child, destroy, slowToDestroy: true, mounts, settleMs: mayLoseMounts ? DESKTOP_SETTLE_MS : 0 };
    }, () => {
      const name = `agentcore-${crypto.randomUUID()}`;
      const flags = ["--rm", "--interactive", "--name", name, ...confinement(policy, engine), "--network", "none"];
      return holdNetwork(client(["run", ...flags, "--entrypoint", "env", image, ...HOLDER]), name);
    });

    // Only a running container can tell its PATH and shell.
    const { path, shell } = await pool.warmUp(firstRules()).ready;
    return {
      // The image does not know the user's id, and programs then go by USER.
      env: { PATH: path, USER: "agent", TZ: Temporal.Now.timeZoneId(), ...venvPackages(policy) },
      tmp: "/tmp",
      deno: "deno",
      shell,
      shown: [],
      warmUp: (rules) => pool.warmUp(rules),
      run: (command, options) => pool.run(command, options),
      runOnline: (command, options) => pool.runOnline(command, options),
      close: () => pool.close(),
    };
  },
};

async function findEngine(hostEnv: Record<string, string>): Promise<DockerEngine> {
  const client = dockerClient(hostEnv);
  const signal = AbortSignal.timeout(ENGINE_TIMEOUT_MS);
  // `version` fails at once without an engine, where `info` would first start every plug-in of the client.
  const answers = await ask(client, ["version", "--format", "{{.Server.Version}}"], signal);
  const info = answers && await ask(client, ["info", "--format", "{{json .}}"], signal);
  if (!info) throw new Error("the Docker engine does not answer; start it, and check that you may use its socket");
  return JSON.parse(info);
}

function confinement({ settings }: SandboxPolicy, engine: DockerEngine): string[] {
  // Commands run with the user's own ids, so that new files are theirs. A rootless engine maps the user to 0.
  const rootless = engine.SecurityOptions?.includes("name=rootless");
  const memory = `${Math.ceil(settings.memory_mb) + RUNNER.memoryMb}m`;
  return [
    ...["--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--read-only", "--init=false"],
    ...["--user", rootless ? "0:0" : `${Deno.uid()}:${Deno.gid()}`],
    ...["--memory", memory, "--memory-swap", memory, "--pids-limit", String(settings.processes + RUNNER.threads)],
    ...(engine.CpuCfsQuota ? ["--cpus", String(Math.min(settings.cpus, engine.NCPU))] : []),
    ...(settings.runtime ? ["--runtime", settings.runtime] : []),
    ...["--log-driver", "none", "--label", "agentcore", "--workdir", "/"],
    ...Object.entries(RUNNER_ENV).flatMap(([name, value]) => ["--env", `${name}=${value}`]),
  ];
}

function networkName(network: RunnerNetwork): string {
  return typeof network === "object" ? `container:${network.id}` : network ?? "none";
}

function mountFlags(rules: Rule[]): string[] {
  const field = (name: string, value: string): string => `"${name}=${value.replaceAll('"', '""')}"`;
  return toMounts(rules).flatMap(({ path, access, source }) => {
    const origin = access === "hidden" && !source
      ? "type=tmpfs,tmpfs-mode=755"
      : `type=bind,${field("source", source ?? path)}`;
    return ["--mount", `${origin},${field("target", path)}${access === "write" ? "" : ",readonly"}`];
  });
}

/** The interpreter of the user's virtual environment may not exist in the image. Its packages are then still found. */
function venvPackages(policy: SandboxPolicy): Record<string, string> {
  const venv = venvOf(policy);
  const python = venv && entriesOf(join(venv, "lib")).find(({ name }) => name.startsWith("python"));
  return python ? { PYTHONPATH: join(venv, "lib", python.name, "site-packages") } : {};
}
