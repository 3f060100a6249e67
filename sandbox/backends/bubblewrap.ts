import { release } from "node:os";
import { dirname, join } from "node:path";
import { listenOnSocket, RELAY_ARGS } from "../listen.ts";
import { entriesOf, entryAt, findProgram, isWithin, realPath, searchPath } from "../paths.ts";
import { runProcess } from "../process.ts";
import { type Rule, toMounts } from "../rules.ts";
import type { Exit } from "../sandbox.ts";
import { SYSTEM_FOLDERS } from "../toolchains.ts";
import { Cell, CELL_FLAGS, KEEPER_ARGS } from "./bubblewrap_cell.ts";
import type { Command, Driver, RunOptions } from "./driver.ts";
import { hostAbilities, hostPrograms } from "./host.ts";

// Without --cap-drop, root would keep the right to remount what is read-only.
const ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];
const SYSTEM_PATH = ["/usr/bin", "/bin", "/usr/local/bin"];

/** System-wide settings that everyone may read, yet often hold a password. */
const CREDENTIALS = ["/etc/environment", "/etc/pip.conf", "/etc/xdg/pip", "/etc/uv", "/etc/npmrc", "/usr/etc/npmrc"]
  .concat("/usr/local/etc/npmrc");

export const bubblewrap: Driver = {
  inspect(_settings, hostEnv) {
    if (Deno.build.os !== "linux") throw new Error("it exists only on Linux");
    if (!findProgram("bwrap", searchPath(hostEnv))) throw new Error("bwrap is not on PATH; install bubblewrap");
    return { ...hostAbilities(hostEnv), network: findPerl(hostEnv) !== undefined };
  },

  open(policy, folders) {
    const bwrap = findProgram("bwrap", searchPath(policy.hostEnv))!;
    const perl = findPerl(policy.hostEnv);
    const enclosure = hostPrograms(policy);
    const links = systemLinks();
    const masks = [...CREDENTIALS, ...(Deno.uid() === 0 ? onlyForRoot("/etc", 2) : [])].flatMap(mask);
    const capProcesses = processCap(policy.settings.processes);
    // Shared memory in a file system of its own would escape the memory limit.
    const sharedMemory: Rule = { path: "/dev/shm", access: "write", source: folders.tmp };
    const offline = [...masks, sharedMemory];
    /** By berth, so that commands which run at the same time never share one. */
    const cells = new Map<string, Cell>();

    /** The command line, up to the program. */
    function confinement(command: Command, flags: string[], extra: Rule[]): string[] {
      // Each mount costs time, and most runs install nothing.
      const hasPackages = entryAt(join(folders.packages, "package.json")) !== undefined;
      const shown = [...enclosure.shown, ...extra, ...command.rules].filter((rule) =>
        hasPackages || rule.path !== "/node_modules"
      );
      // What a linked system folder such as /bin leads to is there already.
      const mounts = toMounts(shown).filter(({ path }) => !links.some(([link]) => isWithin(path, link)));
      const sealed = ["/", "/dev", ...mounts.filter((rule) => rule.access === "hidden").map((rule) => rule.path)];
      return [
        ...[bwrap, ...ISOLATION, "--proc", "/proc", "--dev", "/dev", ...flags],
        ...links.flatMap(([link, target]) => ["--symlink", target, link]),
        ...mounts.flatMap(mountFlags),
        ...sealed.flatMap((path) => ["--remount-ro", path]),
        ...["--chdir", command.cwd, "--", ...capProcesses],
      ];
    }

    function runAlone(prefix: string[], { argv, env }: Command, options: RunOptions): Promise<Exit> {
      return runProcess({ argv: [...prefix, ...argv], cwd: "/", env, tether: false }, policy.settings, options);
    }

    async function runInCell(argv: string[], command: Command, options: RunOptions, socket?: string): Promise<Exit> {
      const berth = dirname(command.folder);
      const cell = cells.get(berth);
      const exit = cell?.matches(argv) && await cell.run(command, socket, options);
      if (exit) return exit;
      await cell?.close();
      cells.set(berth, new Cell(argv, policy.settings));
      return await runInCell(argv, command, options, socket);
    }

    return {
      ...enclosure,
      tmp: "/tmp",
      async run(command, options) {
        if (!perl) return await runAlone(confinement(command, [], offline), command, options);
        using proxy = options.egress && listenOnSocket(command.folder, options.egress);
        // A keeper needs its stdin for itself.
        if (options.stdin) {
          const relay = [perl, ...RELAY_ARGS, proxy?.path ?? ""];
          return await runAlone([...confinement(command, [], offline), ...relay], command, options);
        }
        const argv = [...confinement(command, CELL_FLAGS, offline), perl, ...KEEPER_ARGS];
        return await runInCell(argv, command, options, proxy?.path);
      },
      runOnline(command, options) {
        // Often a link into /run, which is not shown.
        const resolver = realPath("/etc/resolv.conf");
        const extra: Rule[] = resolver ? [{ path: resolver, access: "read" }] : [];
        return runAlone(confinement(command, ["--share-net"], extra), command, options);
      },
      close: async () => void await Promise.all(cells.values().map((cell) => cell.close())),
    };
  },
};

function findPerl(hostEnv: Record<string, string>): string | undefined {
  return findProgram("perl", [...SYSTEM_PATH, ...searchPath(hostEnv)]);
}

function mountFlags({ path, access, source }: Rule): string[] {
  if (access === "hidden") return ["--tmpfs", path];
  return [access === "write" ? "--bind" : "--ro-bind", source ?? path, path];
}

function systemLinks(): [link: string, target: string][] {
  return SYSTEM_FOLDERS.filter((path) => entryAt(path)?.isSymlink && realPath(path)?.startsWith("/usr/"))
    .map((path) => [path, Deno.readLinkSync(path)]);
}

/** Root needs no capability to read its own files, such as /etc/shadow. */
function onlyForRoot(folder: string, depth: number): string[] {
  return entriesOf(folder).filter((entry) => !entry.isSymlink).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (((entryAt(path)?.mode ?? 0o004) & 0o004) === 0) return [path];
    return entry.isDirectory && depth > 1 ? onlyForRoot(path, depth - 1) : [];
  });
}

function mask(path: string): Rule[] {
  const entry = entryAt(path);
  if (entry?.isDirectory) return [{ path, access: "hidden" }];
  return entry?.isFile && entry.size > 0 ? [{ path, access: "read", source: "/dev/null" }] : [];
}

/**
 * A hard stop for a fork bomb between two measurements, above the limit so that the measurement still names the cause.
 * Root is exempt, and before Linux 5.14 the count took in all of the user's processes.
 */
function processCap(processes: number): string[] {
  const prlimit = findProgram("prlimit", SYSTEM_PATH);
  const [major = 0, minor = 0] = release().split(".").map((part) => parseInt(part));
  return prlimit && Deno.uid() !== 0 && major * 100 + minor >= 514 ? [prlimit, `--nproc=${2 * processes + 64}`] : [];
}
