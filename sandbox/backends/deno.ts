import { join, relative } from "node:path";
import { DeniedError } from "../../src/base/errors.ts";
import { listenOnLoopback } from "../listen.ts";
import { entriesOf } from "../paths.ts";
import { runProcess } from "../process.ts";
import { arrange, inPlace, pinnedFolders, type Rule } from "../rules.ts";
import type { SandboxPolicy } from "../sandbox.ts";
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
      // Deno trusts what it finds in its cache, so the cache is kept where code cannot write.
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
        return await runProcess({ ...command, env }, policy.settings, options);
      },
      // This is Deno's own installer, which runs no code from a package.
      runOnline: (command, options) => runProcess(command, policy.settings, options),
      close: () => Promise.resolve(),
    };
  },
};

/** Deno checks a path as it is written, so one link would lead outside. */
function refuseLinks({ workspace, home }: SandboxPolicy): void {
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
 * Deno also lets the deepest entry decide, but it allows code to rename a folder above a denied path. So such a folder
 * is made read-only while its contents stay writable. No other place is writable, or the workspace could be moved there.
 */
function filePermissions(rules: Rule[], { workspace }: SandboxPolicy): Pick<Permissions, "read" | "write"> {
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
