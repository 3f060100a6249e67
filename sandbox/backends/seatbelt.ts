import { listenOnLoopback } from "../listen.ts";
import { entryAt } from "../paths.ts";
import { runProcess } from "../process.ts";
import type { Exit } from "../sandbox.ts";
import type { Command, Driver, RunOptions } from "./driver.ts";
import { hostAbilities, hostPrograms } from "./host.ts";
import { type Network, seatbeltProfile } from "./seatbelt_profile.ts";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

export const seatbelt: Driver = {
  inspect(_settings, hostEnv) {
    if (Deno.build.os !== "darwin") throw new Error("it exists only on macOS");
    if (!entryAt(SANDBOX_EXEC)) throw new Error(`${SANDBOX_EXEC} is missing`);
    return hostAbilities(hostEnv);
  },

  open(policy, folders) {
    const enclosure = hostPrograms(policy);

    function start(command: Command, network: Network, options: RunOptions): Promise<Exit> {
      const profile = seatbeltProfile([...enclosure.shown, ...command.rules], network);
      const argv = [SANDBOX_EXEC, "-p", profile, ...command.argv];
      return runProcess({ ...command, argv, tether: true }, policy.settings, options);
    }

    return {
      ...enclosure,
      env: { ...enclosure.env, LC_CTYPE: "UTF-8" },
      tmp: folders.tmp,
      async run(command, options) {
        using proxy = options.egress && listenOnLoopback(options.egress);
        const env = { ...command.env, ...proxy?.env };
        return await start({ ...command, env }, proxy ? { proxyPort: proxy.port } : "none", options);
      },
      runOnline: (command, options) => start(command, "all", options),
      close: () => Promise.resolve(),
    };
  },
};
