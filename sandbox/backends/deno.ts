import { join, relative } from "node:path";
import { DeniedError } from "../../src/protocol/errors.ts";
import { listenOnLoopback } from "../listen.ts";
import { entriesOf } from "../paths.ts";
import { runProcess } from "../process.ts";
import { arrange, inPlace, pinnedFolders, type Rule } from "../rules.ts";
import type { Policy } from "../sandbox.ts";
import { type Permissions, writeDenoConfig } from "../typescript.ts";
import type { Driver } from "./driver.ts";
import { findDeno, polledLimits } from "./host.ts";

export const deno: Driver = {
  inspect(_settings, hostEnv) {
    if (!findDeno(hostEnv)) throw new Error("deno is not on PATH; install Deno");
    const limits = { ...polledLimits(), processes: "code can start none" };
    return { languages: ["typescript"], limits, network: true, readOnly: [] };
  },

  open(policy, folders) {
    return {
      // Deno trusts what it finds in its cache, so that lies where code cannot write.
      env: { PATH: "", DENO_DIR: folders.backend },
      tmp: folders.tmp,
      deno: findDeno(policy.hostEnv),
      shell: "/bin/sh",
      shown: [],
      async run(command, options) {
        refuseLinks(policy);
        using proxy = options.egress && listenOnLoopback(options.egress);
        const net = proxy ? [`127.0.0.1:${proxy.port}`] : false;
        writeDenoConfig(command.folder, command.cwd, { ...filePermissions(command.rules, policy), net });
        const env = { ...command.env, ...(proxy && { AGENTCORE_PROXY_PORT: String(proxy.port) }) };
        return await runProcess({ ...command, env, tether: true }, policy.settings, options);
      },
      // Deno's own installer, which runs no code from a package.
      runOnline: (command, options) => runProcess({ ...command, tether: true }, policy.settings, options),
      close: () => Promise.resolve(),
    };
  },
};

/** Deno checks a path as it is written, so one link would lead outside. */
function refuseLinks({ workspace, home }: Policy): void {
  const queue = [workspace];
  for (const folder of queue) {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (entry.isDirectory && path !== home) queue.push(path);
      if (!entry.isSymlink) continue;
      throw new DeniedError(
        `The deno sandbox cannot confine code in a workspace with symbolic links, and ${relative(workspace, path)} ` +
          "is one. Remove it, choose another folder with --workspace, or install bubblewrap or Docker.",
      );
    }
  }
}

/**
 * Deno too goes by the deepest entry, but lets code rename a folder above a denied path. So such a folder is closed to
 * writing while what it holds stays open, and there is no second writable place to move the whole workspace to.
 */
function filePermissions(rules: Rule[], { workspace }: Policy): Pick<Permissions, "read" | "write"> {
  const arranged = arrange(inPlace(rules));
  const paths = (...accesses: Rule["access"][]): string[] =>
    arranged.filter((rule) => accesses.includes(rule.access)).map((rule) => rule.path);
  const pinned = pinnedFolders(arranged);
  const closed = pinned.filter((path) => path !== workspace);
  const deny = [...paths("read", "hidden"), ...closed];
  const held = closed.flatMap((folder) => entriesOf(folder).map(({ name }) => join(folder, name)));
  const allow = pinned.includes(workspace)
    ? [workspace, ...held.filter((path) => !deny.includes(path))]
    : paths("write");
  return { read: { allow: paths("read", "write"), deny: paths("hidden") }, write: { allow, deny } };
}
