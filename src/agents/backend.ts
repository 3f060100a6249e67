/** Which sandbox an agent gets. Only Docker and bubblewrap can show folders at the paths that agents expect. */
import { dirname } from "node:path";
import { dockerClient } from "../../sandbox/backends/docker_client.ts";
import { prepareImage } from "../../sandbox/backends/docker_image.ts";
import { findDeno } from "../../sandbox/backends/host.ts";
import { chooseBackend } from "../../sandbox/open.ts";
import { findProgram, searchPath } from "../../sandbox/paths.ts";
import type { SandboxPolicy } from "../../sandbox/sandbox.ts";
import type { SandboxSettings } from "../config/settings.ts";
import { InputError, messageOf } from "../base/errors.ts";
import type { Manifest } from "./manifest.ts";

/** Docker goes first, since it alone holds an agent to its share of the CPU. */
const BACKENDS = ["docker", "bubblewrap"] as const;

export interface AgentBackend {
  /**
   * The user's settings with the agent's limits. The extra paths and variables of the user's own tasks are left out.
   */
  settings: SandboxSettings;
  hostEnv: Record<string, string>;
  /** Names the image or interpreter. Packages are installed again when it changes. */
  runtime: string;
  unenforced: ("memory" | "cpu")[];
}

type BackendOptions = Pick<SandboxPolicy, "settings" | "hostEnv" | "onProgress">;

export async function backendFor(
  manifest: Manifest,
  options: BackendOptions,
  signal: AbortSignal,
): Promise<AgentBackend> {
  const asked = BACKENDS.find((backend) => backend === options.settings.backend);
  const { max_memory: memory_mb = options.settings.memory_mb, max_cpu: cpus = options.settings.cpus } =
    manifest.runtime.resources;
  const reasons: string[] = [];
  for (const backend of asked ? [asked] : BACKENDS) {
    const settings = { ...options.settings, backend, memory_mb, cpus, read_paths: [], passthrough_env: [] };
    try {
      return await prepare(manifest, { ...options, settings }, signal);
    } catch (error) {
      signal.throwIfAborted();
      reasons.push(
        error instanceof InputError ? error.message.split("\n  ").at(-1)! : `${backend}: ${messageOf(error)}`,
      );
    }
  }
  throw new InputError(
    `An agent needs Docker or, on Linux, bubblewrap. Set up one of them:\n  ${reasons.join("\n  ")}`,
  );
}

async function prepare(manifest: Manifest, options: BackendOptions, signal: AbortSignal): Promise<AgentBackend> {
  const { settings, hostEnv } = options;
  const { limits } = await chooseBackend(settings, hostEnv);
  const unenforced = (["memory", "cpu"] as const).filter((limit) => limits[limit].startsWith("not enforced"));
  // An engine whose image cannot be built is of no use, and the approval must name the backend that will be used.
  if (settings.backend === "docker") {
    return { settings, hostEnv, unenforced, runtime: await prepareImage(dockerClient(hostEnv), options, signal) };
  }
  if (manifest.entry.language === "python") return { settings, unenforced, ...await pinPython(hostEnv) };
  if (!findDeno(hostEnv)) throw new Error("an agent in TypeScript needs deno, which is not on PATH");
  return { settings, hostEnv, unenforced, runtime: "deno" };
}

/**
 * Pins the interpreter. A version manager chooses by folder, and could run the agent on a different Python than its
 * packages were installed for.
 */
async function pinPython(hostEnv: Record<string, string>): Promise<Pick<AgentBackend, "hostEnv" | "runtime">> {
  const python = findProgram("python3", searchPath(hostEnv));
  if (!python) throw new Error("an agent in Python needs python3, which is not on PATH");
  const args = ["-I", "-S", "-c", "import sys; print(sys.executable); print(sys.implementation.cache_tag)"];
  const { stdout } = await new Deno.Command(python, { args, cwd: "/", env: hostEnv, clearEnv: true }).output();
  const [executable, runtime] = new TextDecoder().decode(stdout).split("\n");
  if (!executable || !runtime) throw new Error(`${python} does not start`);
  return { hostEnv: { ...hostEnv, PATH: [dirname(executable), ...searchPath(hostEnv)].join(":") }, runtime };
}

/** The limits that the manifest sets and the backend does not enforce. */
export function unenforcedLimits({ runtime: { resources } }: Manifest, { unenforced }: AgentBackend): string[] {
  return unenforced.filter((limit) => resources[`max_${limit}`] !== undefined);
}
