import { dirname, relative, resolve } from "node:path";
import type { Parts } from "./confine.ts";
import { entryAt, isWithin, realPath } from "./paths.ts";
import { type Rule, ruleFor } from "./rules.ts";

const WRITE_REFUSED = /Read-only file system|EROFS|Requires write access|Device or resource busy/i;
const READ_REFUSED =
  /No such file|ENOENT|Permission denied|Operation not permitted|Requires read access|not a git repository|not found/i;
const NO_NETWORK = /Network is unreachable|name resolution|Could not resolve host|EAI_AGAIN|Requires net access/i;
/** A quoted path, or a bare one. */
const PATH = /["'‘`]([^"'’`\n]+)["'’`]|([^\s:"'‘`()]+)/g;

/** If the end of a failed command's stderr shows the sandbox at work, what it refused and what would allow it. */
export function explainFailure(stderr: string, { policy, backend }: Parts, rules: Rule[]): string | undefined {
  function explainPath(path: string, writing: boolean): string | undefined {
    if (["/proc", "/dev"].some((folder) => isWithin(path, folder))) return;
    const rule = ruleFor(realPath(path) ?? path, rules);
    const name = isWithin(path, policy.workspace) ? relative(policy.workspace, path) : path;
    if (rule?.access === "hidden") return `${name} is agentcore's own data, which no command may use.`;
    if (!writing) {
      if ((rule && !rule.source) || !entryAt(path)) return;
      return `The sandbox hides ${realPath(path) ?? path}. To let commands read it, add it to sandbox.read_paths.`;
    }
    if (!isWithin(path, policy.workspace)) {
      return `Cannot write ${path}: commands may write only in the workspace. Choose that with --workspace.`;
    }
    if (!policy.write) return `Cannot write ${name}: this run is read-only. Leave out --read-only, or approve writing.`;
    if (/(^|\/)\.git\/(.*\/)?(hooks|config)/.test(name)) {
      return `Cannot write ${name}: git's hooks and config never change.`;
    }
    if (/(^|\/)\.git(\/|$)/.test(name)) {
      return `Cannot write ${name}: .git is read-only unless the plan has \`git: write\`.`;
    }
    if (rule?.access === "read") {
      return `Cannot write ${name}: the virtual environment is read-only. Use install_packages.`;
    }
    if (backend !== "deno") return;
    return `Cannot write ${name}: the deno sandbox allows no new entry in ${
      dirname(path)
    }, as it holds a protected folder.`;
  }

  for (const line of stderr.split("\n").reverse()) {
    if (/Requires (run|ffi) access/.test(line)) return "TypeScript may not start programs here. Use the shell tool.";
    if (NO_NETWORK.test(line)) {
      return "The only network here is HTTP and HTTPS through a proxy, to hosts granted with --allow-host.";
    }
    const writing = WRITE_REFUSED.test(line);
    if (!writing && !READ_REFUSED.test(line)) continue;
    // The path comes after the name of the program that complains, which for a shell is its script.
    const words = [...line.replace(WRITE_REFUSED, "").matchAll(PATH)]
      .map(([, quoted, bare]) => ({ quoted, path: resolve(policy.workspace, quoted ?? bare!), bare }))
      .filter(({ path }) => !isWithin(path, policy.scratch)).reverse();
    const word = words.find(({ quoted, bare }) => quoted || bare!.includes("/")) ?? (writing ? words[0] : undefined);
    const hint = word && explainPath(word.path, writing);
    if (hint) return hint;
  }
}
