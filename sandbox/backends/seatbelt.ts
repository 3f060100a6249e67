import { listenOnLoopback } from "../listen.ts";
import { entryAt } from "../paths.ts";
import { runProcess } from "../process.ts";
import type { Rule } from "../rules.ts";
import { startHostRunner } from "../runner/host_runner.ts";
import type { Runner } from "../runner/runner.ts";
import type { Exit } from "../sandbox.ts";
import { linksToPrograms, xcodeChoices } from "../toolchains.ts";
import type { Driver, DriverOptions, SandboxCommand } from "./driver.ts";
import { hostAbilities, hostPrograms } from "./host.ts";
import { portsOf, withOwnPorts } from "./own_ports.ts";
import { type SeatbeltNetwork, seatbeltProfile } from "./seatbelt_profile.ts";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** These lie among the system's folders, but belong to the user. */
const SERVICE_DATA = ["/opt/homebrew/var", "/usr/local/var"].map((path): Rule => ({
  path,
  access: "hidden",
  reason: "Homebrew keeps its services' databases there. To let commands read it, add it to sandbox.read_paths.",
}));

/**
 * A profile cannot change once it applies, and it names the command's own proxy port. So the runner stays outside, and
 * starts each command in a sandbox of its own.
 */
export const seatbelt: Driver = {
  inspect(_settings, hostEnv) {
    if (Deno.build.os !== "darwin") throw new Error("it exists only on macOS");
    if (!entryAt(SANDBOX_EXEC)) throw new Error(`${SANDBOX_EXEC} is missing`);
    return hostAbilities(hostEnv);
  },

  seemsUsable: () => entryAt(SANDBOX_EXEC) !== undefined,

  open(policy, folders) {
    const programs = hostPrograms(policy);
    const shown = [...programs.shown, ...SERVICE_DATA];
    const links = linksToPrograms(policy.hostEnv, [
      ...programs.shown.map(({ path }) => path),
      ...xcodeChoices(policy.hostEnv),
      ...policy.settings.read_paths,
    ]);
    /** The process groups of the background commands. */
    const groups = new Set<number>();
    let runner: Runner | undefined;
    const warmUp = (): Runner => runner?.usable ? runner : runner = startHostRunner(folders.backend, policy.settings);

    async function start(command: SandboxCommand, network: SeatbeltNetwork, options: DriverOptions): Promise<Exit> {
      const profile = seatbeltProfile([...shown, ...command.rules], network, links);
      const launch = { ...command, argv: [SANDBOX_EXEC, "-p", profile, ...command.argv] };
      if (options.isProbe) return await runProcess(launch, undefined, options);
      // A runner that has no mounts is never stale.
      return await warmUp().run(launch, { ...options, egress: undefined }) as Exit;
    }

    return {
      ...programs,
      shown,
      env: { ...programs.env, LC_CTYPE: "UTF-8" },
      tmp: folders.tmp,
      warmUp,
      async run(command, options) {
        const { egress, background } = options;
        let group = 0;
        const inReach = (): Set<number> => new Set(group ? [...groups, group] : groups);
        using proxy = egress && listenOnLoopback(withOwnPorts(egress, inReach));
        const ports = [...proxy ? [proxy.port] : [], ...await portsOf(groups)];
        const env = { ...command.env, ...proxy?.env };
        const onStart = (pid: number): void => {
          group = pid;
          if (background) groups.add(pid);
        };
        return await start({ ...command, env }, { ports, socketFolder: folders.tmp }, { ...options, onStart })
          .finally(() => groups.delete(group));
      },
      runOnline: (command, options) => start(command, "all", options),
      close: async () => await runner?.close(),
    };
  },
};
