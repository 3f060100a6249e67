import { join } from "node:path";
import { InputError, messageOf } from "../src/base/errors.ts";
import type { Backend, SandboxSettings } from "../src/config/settings.ts";
import { bubblewrap } from "./backends/bubblewrap.ts";
import { deno } from "./backends/deno.ts";
import { docker } from "./backends/docker.ts";
import type { Abilities, Driver, SandboxParts } from "./backends/driver.ts";
import { seatbelt } from "./backends/seatbelt.ts";
import { confine } from "./confine.ts";
import { writeGitSettings } from "./git/identity.ts";
import { findOuterRepository } from "./git/outer.ts";
import { makeFolders, resolvePolicy } from "./layout.ts";
import { probe } from "./probe.ts";
import { Reach } from "./reach.ts";
import type { Program, Sandbox, SandboxPolicy } from "./sandbox.ts";

type HostEnv = Record<string, string>;
type ProbeResult = { available: true; abilities: Abilities } | { available: false; reason: string };

const DRIVERS: Record<Backend, Driver> = { bubblewrap, seatbelt, docker, deno };
const BACKENDS = Object.keys(DRIVERS) as Backend[];
const NATIVE: Backend = Deno.build.os === "darwin" ? "seatbelt" : "bubblewrap";

/** A failure is remembered only briefly, so that a daemon notices an engine that was started after it. */
const FAILURE_MEMORY_MS = 10_000;
const probeResults = new Map<string, { result: Promise<ProbeResult>; expiresMs: number }>();

/** The backend that runs will use. Throws `InputError` if there is none: code never runs without one. */
export function chooseBackend(
  settings: SandboxSettings,
  hostEnv: HostEnv,
): Promise<{ backend: Backend } & Abilities> {
  return firstThatWorks(settings, hostEnv, (backend, abilities) => ({ backend, ...abilities }));
}

/**
 * Whether a model should be offered a shell. Where the system's own backend seems usable, the first request does not wait
 * for its probe. No code runs before that probe has passed.
 */
export async function expectsShell(settings: SandboxSettings, hostEnv: HostEnv): Promise<boolean> {
  if (candidates(settings)[0] === NATIVE && DRIVERS[NATIVE].seemsUsable?.(hostEnv)) return true;
  return (await chooseBackend(settings, hostEnv)).languages.includes("shell");
}

export function openSandbox(policy: SandboxPolicy, signal: AbortSignal): Promise<Sandbox> {
  return firstThatWorks(policy.settings, policy.hostEnv, async (backend, { languages }) => {
    return await open(backend, languages, policy, DRIVERS[backend].slowToOpen === true, signal).catch((error) => {
      // `chooseBackend` may have promised this one, so moving on to the next must not be silent.
      if (!signal.aborted) policy.onProgress?.(`Cannot use the ${backend} sandbox: ${messageOf(error)}`);
      throw error;
    });
  }, signal);
}

export interface SandboxDescription {
  /** The backend that runs will use, if there is one. */
  chosen?: Backend;
  backends: ({ backend: Backend; available: boolean; reason: string } & Partial<Abilities>)[];
  /** The host's variables that commands see. */
  passthroughEnv: string[];
}

/** For `doctor`. `readOnly` lists all that commands may read outside the workspace, except a project's venv. */
export async function describeSandbox(settings: SandboxSettings, hostEnv: HostEnv): Promise<SandboxDescription> {
  const backends = await Promise.all(BACKENDS.map(async (backend) => {
    const result = await probeOnce(backend, settings, hostEnv);
    if (!result.available) return { backend, ...result };
    const { slowToOpen } = DRIVERS[backend];
    const reason = slowToOpen
      ? "the engine answers; each container is probed as it starts"
      : "it denied a read, a write and a connection outside";
    const readOnly = [...result.abilities.readOnly, ...settings.read_paths];
    return { backend, available: true, reason, ...result.abilities, readOnly };
  }));
  const chosen = backends.find(({ backend, available }) => available && candidates(settings).includes(backend));
  return { chosen: chosen?.backend, backends, passthroughEnv: settings.passthrough_env };
}

function candidates(settings: SandboxSettings): Backend[] {
  return settings.backend === "auto" ? [NATIVE, "docker", "deno"] : [settings.backend];
}

async function firstThatWorks<T>(
  settings: SandboxSettings,
  hostEnv: HostEnv,
  use: (backend: Backend, abilities: Abilities) => T | Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const reasons: string[] = [];
  for (const backend of candidates(settings)) {
    const result = await probeOnce(backend, settings, hostEnv);
    try {
      if (result.available) return await use(backend, result.abilities);
      reasons.push(`${backend}: ${result.reason}`);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof InputError) throw error;
      reasons.push(`${backend}: ${messageOf(error)}`);
    }
  }
  const remedy = settings.backend === "auto" ? "Mend one of these" : "Mend this, or choose another with --sandbox";
  throw new InputError(`No sandbox works, and code never runs without one. ${remedy}:\n  ${reasons.join("\n  ")}`);
}

function probeOnce(backend: Backend, settings: SandboxSettings, hostEnv: HostEnv): Promise<ProbeResult> {
  const key = JSON.stringify([backend, settings, hostEnv]);
  const known = probeResults.get(key);
  if (known && known.expiresMs > Date.now()) return known.result;
  const result = prove(backend, settings, hostEnv).then((abilities): ProbeResult => ({ available: true, abilities }))
    .catch((error): ProbeResult => {
      probeResults.set(key, { result, expiresMs: Date.now() + FAILURE_MEMORY_MS });
      return { available: false, reason: messageOf(error) };
    });
  probeResults.set(key, { result, expiresMs: Infinity });
  return result;
}

/** Opens the backend on throw-away folders and probes it. */
async function prove(backend: Backend, settings: SandboxSettings, hostEnv: HostEnv): Promise<Abilities> {
  const driver = DRIVERS[backend];
  const abilities = await driver.inspect(settings, hostEnv);
  if (driver.slowToOpen) return abilities;
  const root = Deno.makeTempDirSync({ prefix: "agentcore-probe-" });
  try {
    const [workspace, home] = [join(root, "workspace"), join(root, "home")];
    Deno.mkdirSync(workspace);
    const folders = { workspace, home, scratch: join(home, "scratch"), inputs: join(home, "inputs") };
    const policy = { ...folders, write: false, git: false, hostEnv, settings };
    await (await open(backend, abilities.languages, policy, true, new AbortController().signal)).close();
    return abilities;
  } finally {
    Deno.removeSync(root, { recursive: true });
  }
}

async function open(
  backend: Backend,
  languages: Program["language"][],
  given: SandboxPolicy,
  probing: boolean,
  signal: AbortSignal,
): Promise<Sandbox> {
  signal.throwIfAborted();
  const policy = resolvePolicy(given);
  const folders = makeFolders(policy.scratch);
  const outer = policy.userEnvironment && languages.includes("shell") ? await findOuterRepository(policy) : undefined;
  if (outer) policy.onRepository?.(outer);
  if (policy.userEnvironment || policy.git) writeGitSettings(policy, folders, outer);
  const reach = new Reach(policy, folders, outer);
  const opened = await DRIVERS[backend].open(policy, folders, { signal, firstRules: () => reach.rules() });
  const parts: SandboxParts = { backend, languages, policy, folders, reach, opened };
  const sandbox = confine(parts);
  try {
    if (probing) await probe(sandbox, parts, signal);
    return sandbox;
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
