import { dirname, relative, resolve } from "node:path";
import type { SandboxParts } from "./backends/driver.ts";
import { entryAt, isWithin, realPath } from "./paths.ts";
import { isInstalled } from "./python_path.ts";
import { type Rule, ruleFor } from "./rules.ts";

const WRITE_REFUSED = /Read-only file system|EROFS|Requires write access|Device or resource busy/i;
const READ_REFUSED = /No such file|ENOENT|Permission denied|Requires read access|not a git repository|not found/i;
/** Seatbelt says this of a read and of a write. */
const NOT_PERMITTED = /Operation not permitted|EPERM/i;
/** A folder above a protected path is a mount of its own. */
const MOVE_REFUSED = /cross-device link/i;
const NO_NETWORK =
  /Network is unreachable|name resolution|Could not resolve host|EAI_AGAIN|\bENOTFOUND|nodename nor servname|Requires net access/i;
/** How Node and Go word a connection that Seatbelt refused. */
const CONNECTION_REFUSED = /connect EPERM|connect: operation not permitted/;
/** A quoted path, or a bare one. */
const PATH = /["'‘`]([^"'’`\n]+)["'’`]|([^\s:"'‘`()]+)/g;

/** Says what the sandbox refused and what would allow it, if a failed command's stderr shows a refusal. */
export function explainFailure(
  stderr: string,
  { policy, backend, folders }: SandboxParts,
  rules: () => Rule[],
): string | undefined {
  const nameOf = (path: string): string => isWithin(path, policy.workspace) ? relative(policy.workspace, path) : path;
  const ruleAt = (path: string): Rule | undefined => ruleFor(realPath(path) ?? path, rules());

  /** The reason that came with a rule for this path, or for a path under it. */
  function givenReason(path: string, writing: boolean): string | undefined {
    const rule = ruleAt(path);
    if (rule?.reason && rule.access === "hidden") return `Cannot use ${nameOf(path)}: ${rule.reason}`;
    if (!writing || !policy.write) return;
    if (rule?.reason) return `Cannot write ${nameOf(path)}: ${rule.reason}`;
    const held = !isWithin(policy.workspace, path) &&
      rules().find((inner) => inner.reason && isWithin(inner.path, path));
    if (held) return `Cannot change ${nameOf(path)}, which holds ${nameOf(held.path)}: ${held.reason}`;
  }

  function explainPath(path: string, writing: boolean): string | undefined {
    if (["/proc", "/dev"].some((folder) => isWithin(path, folder))) return;
    const [rule, name] = [ruleAt(path), nameOf(path)];
    if (rule?.access === "hidden") return `${name} is agentcore's own data, which no command may use.`;
    if (backend === "seatbelt" && ["/tmp", "/private/tmp"].some((tmp) => isWithin(path, tmp)) && name === path) {
      return `Cannot use ${path}: on macOS, the folder for temporary files is $TMPDIR.`;
    }
    if (!writing) {
      if ((rule && !rule.source) || !entryAt(path)) return;
      return `The sandbox hides ${realPath(path) ?? path}. To let commands read it, add it to sandbox.read_paths.`;
    }
    if (!isWithin(path, policy.workspace)) {
      return `Cannot write ${path}: commands may write only in the workspace. Choose that with --workspace.`;
    }
    if (!policy.write) return `Cannot write ${name}: this run is read-only. Leave out --read-only, or approve writing.`;
    if (backend !== "deno") return;
    const folder = dirname(path);
    return `Cannot write ${name}: the deno sandbox allows no new entry in ${folder}, as it holds a protected folder.`;
  }

  function explainLine(line: string): string | undefined {
    if (/Requires (run|ffi) access/.test(line)) return "TypeScript may not start programs here. Use the shell tool.";
    const module = /No module named '?(\w+)'?$/.exec(line)?.[1];
    if (module && isInstalled(module, folders)) {
      return `${module} is installed, and found through PYTHONPATH. Add to that: PYTHONPATH=src:$PYTHONPATH.`;
    }
    if (NO_NETWORK.test(line)) {
      return "The only network here is HTTP and HTTPS through a proxy, to hosts granted with --allow-host.";
    }
    if (backend === "seatbelt" && CONNECTION_REFUSED.test(line)) {
      return "On macOS, connect through $HTTP_PROXY, also to a server of this command (for Node, set " +
        "NODE_USE_ENV_PROXY=1), or start the server first with background: true.";
    }
    const refusal = [WRITE_REFUSED, MOVE_REFUSED, NOT_PERMITTED, READ_REFUSED].find((pattern) => pattern.test(line));
    if (!refusal) return;
    const eitherWay = refusal === NOT_PERMITTED && backend === "seatbelt";
    const writing = refusal === WRITE_REFUSED || refusal === MOVE_REFUSED || eitherWay;
    // The path comes after the name of the program that complains, which for a shell is its script.
    const words = [...line.replace(refusal, "").matchAll(PATH)]
      .map(([, quoted, bare]) => ({ quoted, path: resolve(policy.workspace, quoted ?? bare!), bare }))
      .filter(({ path }) => !isWithin(path, policy.scratch)).reverse();
    const given = words.map(({ path }) => givenReason(path, writing)).find(Boolean);
    if (given || refusal === MOVE_REFUSED) return given;
    const word = words.find(({ quoted, bare }) => quoted || bare!.includes("/")) ?? (writing ? words[0] : undefined);
    if (!word) return;
    // What exists and has no rule could not even be read.
    return explainPath(word.path, eitherWay ? ruleAt(word.path) !== undefined || !entryAt(word.path) : writing);
  }

  for (const line of stderr.split("\n").reverse()) {
    const hint = explainLine(line);
    if (hint) return hint;
  }
}
