import { join } from "node:path";
import processes from "../guest/processes.ts" with { type: "text" };
import runner from "../guest/runner.ts" with { type: "text" };
import wire from "../guest/wire.ts" with { type: "text" };
import { guardGit } from "../git_guard.ts";
import { type Folders, runRules } from "../layout.ts";
import { entriesOf, entryAt, isWithin } from "../paths.ts";
import { type Rule, toMounts } from "../rules.ts";
import type { Policy } from "../sandbox.ts";
import { ask, dockerClient } from "./docker_client.ts";
import { Container } from "./docker_container.ts";
import { prepareImage } from "./docker_image.ts";
import type { Command, Driver } from "./driver.ts";

const ENGINE_TIMEOUT_MS = 3000;
/** What the runner itself takes, on top of the commands' limits. */
const RUNNER = { memoryMb: 64, threads: 24 };

interface Engine {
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

  async open(policy, folders, signal) {
    const client = dockerClient(policy.hostEnv);
    const [engine, image] = await Promise.all([findEngine(policy.hostEnv), prepareImage(client, policy, signal)]);
    for (const [name, text] of Object.entries({ processes, runner, wire })) {
      Deno.writeTextFileSync(join(folders.backend, `${name}.ts`), text);
    }
    const start = (network: string, mounts: string[]): Container =>
      new Container(client, [
        ...confinement(policy, engine),
        ...["--network", network, ...mounts, "--entrypoint", "deno", image],
        ...["run", "--allow-all", "--quiet", "--no-config", join(folders.backend, "runner.ts")],
      ]);

    // Mounts are fixed when a container starts. It takes a new one if they change, as when a repository appears.
    const containers = new Map<string, Container>();
    async function containerFor(rules: Rule[]): Promise<Container> {
      const mounts = mountFlags([...rules, { path: folders.commands, access: "read" }], folders);
      // A file that the user replaces, as git does with its config, slips out from under its mount.
      const guarded = rules.filter(({ path }) => isWithin(path, policy.workspace) && !isWithin(path, policy.home));
      const key = JSON.stringify([mounts, guarded.map(({ path }) => entryAt(path)?.ino)]);
      if (!containers.get(key)?.alive) {
        for (const old of containers.values()) if (old.idle) old.close();
        containers.set(key, start("none", mounts));
      }
      const container = containers.get(key)!;
      await container.ready;
      return container;
    }

    // Started with what the first command will need, so that it finds the container warm.
    const first = await containerFor([...runRules(policy, folders), ...guardGit(policy)().rules]);
    const { path, shell } = await first.ready;
    return {
      // The image does not know the user's id, and programs then go by USER.
      env: { PATH: path, USER: "agent", ...venvPackages(policy) },
      tmp: "/tmp",
      deno: "deno",
      shell,
      shown: [],
      run: async (command, options) => (await containerFor(command.rules)).run(command, options),
      async runOnline(command: Command, options) {
        const container = start("host", mountFlags(command.rules, folders));
        try {
          await container.ready;
          return await container.run(command, options);
        } finally {
          await container.close();
        }
      },
      close: async () => void await Promise.all([...containers.values()].map((container) => container.close())),
    };
  },
};

async function findEngine(hostEnv: Record<string, string>): Promise<Engine> {
  const client = dockerClient(hostEnv);
  const signal = AbortSignal.timeout(ENGINE_TIMEOUT_MS);
  // `version` fails at once without an engine, where `info` would first start every plug-in of the client.
  const answers = await ask(client, ["version", "--format", "{{.Server.Version}}"], signal);
  const info = answers && await ask(client, ["info", "--format", "{{json .}}"], signal);
  if (!info) throw new Error("the Docker engine does not answer; start it, and check that you may use its socket");
  return JSON.parse(info);
}

function confinement({ settings }: Policy, engine: Engine): string[] {
  // The user's own ids, so that new files are theirs. A rootless engine maps the user to 0.
  const rootless = engine.SecurityOptions?.includes("name=rootless");
  const memory = `${Math.ceil(settings.memory_mb) + RUNNER.memoryMb}m`;
  return [
    ...["--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--read-only", "--init=false"],
    ...["--user", rootless ? "0:0" : `${Deno.uid()}:${Deno.gid()}`],
    ...["--memory", memory, "--memory-swap", memory, "--pids-limit", String(settings.processes + RUNNER.threads)],
    ...(engine.CpuCfsQuota ? ["--cpus", String(Math.min(settings.cpus, engine.NCPU))] : []),
    ...(settings.runtime ? ["--runtime", settings.runtime] : []),
    ...[
      "--log-driver",
      "none",
      "--label",
      "agentcore",
      "--workdir",
      "/",
      "--tmpfs",
      "/run/agentcore:mode=1777,size=1m",
    ],
    // The runner's cache cannot be written, so no command can plant code in it.
    ...["--env", "DENO_DIR=/nonexistent", "--env", "DENO_NO_UPDATE_CHECK=1", "--env", "NO_COLOR=1"],
  ];
}

function mountFlags(rules: Rule[], folders: Folders): string[] {
  const field = (name: string, value: string): string => `"${name}=${value.replaceAll('"', '""')}"`;
  return toMounts([...rules, { path: folders.backend, access: "read" }]).flatMap(({ path, access, source }) => {
    const origin = access === "hidden" ? "type=tmpfs,tmpfs-mode=755" : `type=bind,${field("source", source ?? path)}`;
    return ["--mount", `${origin},${field("target", path)}${access === "write" ? "" : ",readonly"}`];
  });
}

/** The interpreter of the user's virtual environment may not exist in the image. Its packages are then still found. */
function venvPackages({ venv }: Policy): Record<string, string> {
  const python = venv && entriesOf(join(venv, "lib")).find(({ name }) => name.startsWith("python"));
  return python ? { PYTHONPATH: join(venv, "lib", python.name, "site-packages") } : {};
}
