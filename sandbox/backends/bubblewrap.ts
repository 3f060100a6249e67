import { join } from "node:path";
import { kill } from "../guest/processes.ts";
import { entriesOf, entryAt, findProgram, isWithin, realPath, searchPath, smallText } from "../paths.ts";
import { runProcess } from "../process.ts";
import { protectiveMounts, type Rule, ruleFor, toMounts } from "../rules.ts";
import { hostRunnerCommand, spawnRunner } from "../runner/launch.ts";
import { HOLDER, holdNetwork, type SharedNetwork } from "../runner/network.ts";
import { type RunnerNetwork, RunnerPool } from "../runner/pool.ts";
import { SYSTEM_FOLDERS } from "../toolchains.ts";
import { checkInSandbox, childrenOf } from "../usage.ts";
import type { Driver } from "./driver.ts";
import { hostAbilities, hostPrograms } from "./host.ts";

// Without --cap-drop, root would keep the right to remount what is read-only.
const ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--as-pid-1", "--cap-drop", "ALL"];
const SYSTEM_PATH = ["/usr/bin", "/bin", "/usr/local/bin"];

/** Everyone may read these system-wide settings, yet they often hold a password. */
const CREDENTIALS = ["/etc/environment", "/etc/pip.conf", "/etc/xdg/pip", "/etc/uv", "/etc/npmrc", "/usr/etc/npmrc"]
  .concat("/usr/local/etc/npmrc");

export const bubblewrap: Driver = {
  inspect(_settings, hostEnv) {
    if (Deno.build.os !== "linux") throw new Error("it exists only on Linux");
    if (!findProgram("bwrap", searchPath(hostEnv))) throw new Error("bwrap is not on PATH; install bubblewrap");
    return hostAbilities(hostEnv);
  },

  seemsUsable: (hostEnv) => findProgram("bwrap", searchPath(hostEnv)) !== undefined && !restrictsNamespaces(),

  open(policy, folders) {
    const bwrap = findProgram("bwrap", searchPath(policy.hostEnv))!;
    const programs = hostPrograms(policy);
    const links = systemLinks();
    const masks = [...CREDENTIALS, ...(Deno.uid() === 0 ? onlyForRoot("/etc", 2) : [])].flatMap(mask);
    // Shared memory in a file system of its own would escape the memory limit.
    const offline: Rule[] = [...masks, { path: "/dev/shm", access: "write", source: folders.tmp }];
    let runnerCommand: [string, ...string[]] | undefined;

    /** The command line that runs `argv` in a new sandbox. */
    function confined(argv: string[], rules: Rule[], network: RunnerNetwork, cwd = "/"): string[] {
      const online = network === "host";
      // What a linked system folder such as /bin leads to is there already.
      const mounts = toMounts([...programs.shown, ...online ? resolverFile() : offline, ...rules])
        .filter(({ path }) => !links.some(([link]) => isWithin(path, link)));
      // agentcore may be installed in a workspace that this sandbox shows elsewhere, and the runner must still start.
      if (policy.workspaceAt && isWithin(argv[0]!, policy.workspace)) mounts.push({ path: argv[0]!, access: "read" });
      const sealed = ["/", "/dev", ...mounts.filter((rule) => rule.access === "hidden").map((rule) => rule.path)];
      return [
        ...typeof network === "object" ? joining(network) : [],
        ...[bwrap, ...ISOLATION, ...network ? ["--share-net"] : [], "--proc", "/proc", "--dev", "/dev"],
        ...links.flatMap(([link, target]) => ["--symlink", target, link]),
        ...mounts.flatMap(mountFlags),
        ...sealed.flatMap((path) => ["--remount-ro", path]),
        ...["--chdir", cwd, "--", ...processCap(policy.settings.processes), ...argv],
      ];
    }

    const pool = new RunnerPool(folders, (rules, network) => {
      runnerCommand ??= hostRunnerCommand(folders.backend);
      const program: Rule = { path: runnerCommand[0], access: "read" };
      const access = ruleFor(program.path, [...programs.shown, ...rules])?.access ?? "hidden";
      const child = spawnRunner(confined(runnerCommand, access === "hidden" ? [...rules, program] : rules, network));
      return {
        child,
        mounts: protectiveMounts(rules),
        destroy: () => killSandbox(child.pid),
        measure: ({ otherIds }) => checkInSandbox(child.pid, otherIds, policy.settings),
      };
    }, () => openNetwork(bwrap));

    return {
      ...programs,
      tmp: "/tmp",
      warmUp: (rules) => pool.warmUp(rules),
      run(command, options) {
        if (!options.isProbe) return pool.run(command, options);
        // A run may be waiting for the probe, which takes a fraction of the time without a runner.
        const argv = confined(command.argv, command.rules, undefined, command.cwd);
        return runProcess({ argv, cwd: "/", env: command.env }, undefined, options);
      },
      runOnline: (command, options) => pool.runOnline(command, options),
      close: () => pool.close(),
    };
  },
};

/** Where a network cannot be joined, a background server is in reach only until the mounts change. */
async function openNetwork(bwrap: string): Promise<SharedNetwork | undefined> {
  const flags = ["--unshare-user", "--unshare-net", "--die-with-parent", "--ro-bind", "/", "/"];
  const network = await holdNetwork(spawnRunner([bwrap, ...flags, ...HOLDER]));
  if (!network) return;
  const args = [...joining(network), bwrap, ...ISOLATION, "--share-net", "--ro-bind", "/", "/", "/bin/sh", "-c", ":"];
  if ((await new Deno.Command("/usr/bin/env", { args, clearEnv: true }).output()).success) return network;
  await network[Symbol.asyncDispose]();
}

/** Bubblewrap cannot join a network, but it can keep the one that it is started in. */
function joining({ id }: SharedNetwork): string[] {
  const nsenter = findProgram("nsenter", [...SYSTEM_PATH, "/run/current-system/sw/bin"]) ?? "nsenter";
  return [nsenter, "--target", id, "--user", "--net", "--preserve-credentials", "--"];
}

/** The usual reasons why an installed bubblewrap fails: Ubuntu's and Debian's switches, and being in a container. */
function restrictsNamespaces(): boolean {
  const setting = (name: string): string => smallText(`/proc/sys/kernel/${name}`).trim();
  return setting("apparmor_restrict_unprivileged_userns") === "1" || setting("unprivileged_userns_clone") === "0" ||
    /^Seccomp:\s*2/m.test(smallText("/proc/self/status"));
}

/** Bubblewrap exits once nothing in the sandbox is left. If it has no child yet, its group covers one that it is making. */
function killSandbox(bwrap: number): void {
  const [runner = -bwrap] = childrenOf(bwrap);
  kill(runner);
}

/** /etc/resolv.conf is often a link into /run, which is not shown. */
function resolverFile(): Rule[] {
  const path = realPath("/etc/resolv.conf");
  return path ? [{ path, access: "read" }] : [];
}

function mountFlags({ path, access, source }: Rule): string[] {
  if (access === "hidden" && !source) return ["--tmpfs", path];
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
 * Stops a fork bomb between two measurements. The cap is above the limit, so that the measurement still names the
 * cause. It has no effect on root, and before Linux 5.14 it counted all of the user's processes.
 */
function processCap(processes: number): string[] {
  const prlimit = findProgram("prlimit", SYSTEM_PATH);
  const [major = 0, minor = 0] = Deno.osRelease().split(".").map((part) => parseInt(part));
  return prlimit && Deno.uid() !== 0 && major * 100 + minor >= 514 ? [prlimit, `--nproc=${2 * processes + 64}`] : [];
}
