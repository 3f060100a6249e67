/** Hands the daemon to launchd or systemd, for this user alone, and takes it back. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { InputError } from "../base/errors.ts";
import { sleep } from "../base/wait.ts";
import { logPath } from "./log.ts";
import { type DaemonLaunch, LAUNCHD_LABEL, launchdPlist, systemdUnit } from "./service_files.ts";

export type ManagerName = "launchd" | "systemd";

export interface Manager {
  name: ManagerName;
  path: string;
  /** What the user should know once it is installed. */
  note: string;
  fileFor(launch: DaemonLaunch): string;
  /** Starts the daemon now and at every login, in place of one that was loaded before. */
  load(): Promise<void>;
  unload(): Promise<void>;
}

const UNIT = "agentcore.service";
const BOOTSTRAP_TRIES = 10;
const BOOTSTRAP_RETRY_MS = 500;
/** launchctl's statuses: 5 while a job is still unloading, and 3 or 113 for one that is not loaded. */
const STILL_UNLOADING = 5;
const NOT_LOADED = [3, 113];

export function managerFor(env: Record<string, string>, name?: ManagerName): Manager {
  return (name ?? (Deno.build.os === "darwin" ? "launchd" : "systemd")) === "launchd" ? launchd(env) : systemd(env);
}

export function installedManager(env: Record<string, string>): Manager | undefined {
  return [launchd(env), systemd(env)].find(({ path }) => existsSync(path));
}

export async function install(manager: Manager, launch: DaemonLaunch): Promise<void> {
  const { path } = manager;
  const before = existsSync(path) ? await Deno.readFile(path) : undefined;
  await Deno.mkdir(dirname(logPath(launch.home)), { recursive: true, mode: 0o700 });
  await Deno.mkdir(dirname(path), { recursive: true });
  await Deno.writeTextFile(path, manager.fileFor(launch), { mode: 0o644 });
  try {
    await manager.load();
  } catch (error) {
    // A file that was left would start the daemon at the next login, after the user was told that this failed.
    await (before ? Deno.writeFile(path, before) : Deno.remove(path));
    throw error;
  }
}

function launchd(env: Record<string, string>): Manager {
  const path = join(env.HOME || homedir(), "Library/LaunchAgents", `${LAUNCHD_LABEL}.plist`);
  const domain = `gui/${Deno.uid()}`;
  const target = `${domain}/${LAUNCHD_LABEL}`;
  const launchctl = controller("launchctl", "It needs a login on the Mac's own screen, and no sudo.");
  const unload = async (): Promise<void> => void await launchctl(["bootout", target], NOT_LOADED);
  return {
    name: "launchd",
    path,
    note: "It stops when you log out, and macOS may ask before it reads Desktop, Documents or Downloads.",
    fileFor: launchdPlist,
    async load() {
      await unload();
      await launchctl(["enable", target]);
      for (let left = BOOTSTRAP_TRIES - 1;; left--) {
        if (await launchctl(["bootstrap", domain, path], left > 0 ? [STILL_UNLOADING] : [])) return;
        await sleep(BOOTSTRAP_RETRY_MS);
      }
    },
    unload,
  };
}

function systemd(env: Record<string, string>): Manager {
  const systemctl = controller("systemctl", "It needs a user session, which sudo and containers often lack.");
  return {
    name: "systemd",
    path: join(env.XDG_CONFIG_HOME || join(env.HOME || homedir(), ".config"), "systemd/user", UNIT),
    note: "It stops when you log out, unless you run: loginctl enable-linger",
    fileFor: systemdUnit,
    async load() {
      for (const args of [["daemon-reload"], ["enable", UNIT], ["restart", UNIT]]) await systemctl(["--user", ...args]);
    },
    unload: async () => void await systemctl(["--user", "disable", "--now", UNIT]),
  };
}

/** The returned function says whether the program succeeded. It throws for a status that is not `expected`. */
function controller(program: string, hint: string): (args: string[], expected?: number[]) => Promise<boolean> {
  return async (args, expected = []) => {
    const { code, stderr } = await Promise.try(() => new Deno.Command(program, { args, stdin: "null" }).output())
      .catch((error) => {
        if (!(error instanceof Deno.errors.NotFound)) throw error;
        throw new InputError(`There is no ${program} on PATH. Run \`agentcore daemon\` under another supervisor.`);
      });
    if (code === 0 || expected.includes(code)) return code === 0;
    const said = new TextDecoder().decode(stderr).trim() || `status ${code}`;
    throw new Error(`\`${program} ${args.join(" ")}\` failed: ${said}\n${hint}`);
  };
}
