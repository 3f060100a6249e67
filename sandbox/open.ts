import { join } from "node:path";
import type { Backend, SandboxSettings } from "../src/config/settings.ts";
import { InputError, messageOf } from "../src/protocol/errors.ts";
import type { Abilities, Driver } from "./backends/driver.ts";
import { confine, type Parts } from "./confine.ts";
import { copyGitIdentity, makeFolders, settle } from "./layout.ts";
import { probe } from "./probe.ts";
import type { Policy, Program, Sandbox } from "./sandbox.ts";

type HostEnv = Record<string, string>;
type Verdict = { available: true; abilities: Abilities } | { available: false; reason: string };

/** In the order that `auto` tries them. */
const DRIVERS: Record<Backend, () => Promise<Driver>> = {
  bubblewrap: async () => (await import("./backends/bubblewrap.ts")).bubblewrap,
  seatbelt: async () => (await import("./backends/seatbelt.ts")).seatbelt,
  docker: async () => (await import("./backends/docker.ts")).docker,
  deno: async () => (await import("./backends/deno.ts")).deno,
};
const BACKENDS = Object.keys(DRIVERS) as Backend[];
const NATIVE: Backend = Deno.build.os === "darwin" ? "seatbelt" : "bubblewrap";

/** A failure is remembered only briefly, so that a daemon notices an engine that was started after it. */
const FAILURE_MEMORY_MS = 10_000;
const verdicts = new Map<string, { verdict: Promise<Verdict>; expiresMs: number }>();

/** The backend that runs will use. Throws `InputError` if there is none: code never runs without one. */
export function chooseBackend(
  settings: SandboxSettings,
  hostEnv: HostEnv,
): Promise<{ backend: Backend } & Abilities> {
  return firstThatWorks(settings, hostEnv, (backend, abilities) => ({ backend, ...abilities }));
}

export function openSandbox(policy: Policy, signal: AbortSignal): Promise<Sandbox> {
  return firstThatWorks(policy.settings, policy.hostEnv, async (backend, { languages }) => {
    const driver = await DRIVERS[backend]();
    return await open(backend, languages, policy, driver.slowToOpen === true, signal).catch((error) => {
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

/** For `doctor`. `readOnly` lists all that commands may read outside the workspace, bar a project's own venv. */
export async function describeSandbox(settings: SandboxSettings, hostEnv: HostEnv): Promise<SandboxDescription> {
  const backends = await Promise.all(BACKENDS.map(async (backend) => {
    const verdict = await judge(backend, settings, hostEnv);
    if (!verdict.available) return { backend, ...verdict };
    const { slowToOpen } = await DRIVERS[backend]();
    const reason = slowToOpen
      ? "the engine answers; each container is probed as it starts"
      : "it denied a read outside";
    const readOnly = [...verdict.abilities.readOnly, ...settings.read_paths];
    return { backend, available: true, reason, ...verdict.abilities, readOnly };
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
    const verdict = await judge(backend, settings, hostEnv);
    try {
      if (verdict.available) return await use(backend, verdict.abilities);
      reasons.push(`${backend}: ${verdict.reason}`);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof InputError) throw error;
      reasons.push(`${backend}: ${messageOf(error)}`);
    }
  }
  const remedy = settings.backend === "auto" ? "Mend one of these" : "Mend this, or choose another with --sandbox";
  throw new InputError(`No sandbox works, and code never runs without one. ${remedy}:\n  ${reasons.join("\n  ")}`);
}

function judge(backend: Backend, settings: SandboxSettings, hostEnv: HostEnv): Promise<Verdict> {
  const key = JSON.stringify([backend, settings, hostEnv]);
  const known = verdicts.get(key);
  if (known && known.expiresMs > Date.now()) return known.verdict;
  const verdict = prove(backend, settings, hostEnv).then((abilities): Verdict => ({ available: true, abilities }))
    .catch((error): Verdict => {
      verdicts.set(key, { verdict, expiresMs: Date.now() + FAILURE_MEMORY_MS });
      return { available: false, reason: messageOf(error) };
    });
  verdicts.set(key, { verdict, expiresMs: Infinity });
  return verdict;
}

/** Opens the backend on throw-away folders and probes it. */
async function prove(backend: Backend, settings: SandboxSettings, hostEnv: HostEnv): Promise<Abilities> {
  const driver = await DRIVERS[backend]();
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
  given: Policy,
  probing: boolean,
  signal: AbortSignal,
): Promise<Sandbox> {
  signal.throwIfAborted();
  const policy = settle(given);
  const folders = makeFolders(policy.scratch);
  if (policy.git) copyGitIdentity(policy.hostEnv, folders);
  const enclosure = await (await DRIVERS[backend]()).open(policy, folders, signal);
  const parts: Parts = { backend, languages, policy, folders, enclosure };
  const sandbox = confine(parts);
  try {
    if (probing) await probe(sandbox, parts, signal);
    return sandbox;
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}
