/** What the backends that run the host's own programs have in common. */
import { readable } from "../layout.ts";
import { findProgram, realPath, searchPath } from "../paths.ts";
import type { Rule } from "../rules.ts";
import type { SandboxPolicy } from "../sandbox.ts";
import { findToolchains, pathsOfVenv, SYSTEM_FOLDERS } from "../toolchains.ts";
import { canMeasure } from "../usage.ts";
import { venvOf } from "../venv.ts";
import { OWN_PROGRAM } from "../worker_argument.ts";
import type { Abilities, OpenBackend } from "./driver.ts";

/** Apple's bash is version 3.2, which lacks much that models write. Homebrew puts a newer one here. */
const NEWER_BASH = Deno.build.os === "darwin" ? ["/opt/homebrew/bin", "/usr/local/bin"] : [];

/** In a compiled binary, the running program is agentcore itself. */
export function findDeno(hostEnv: Record<string, string>): string | undefined {
  const path = Deno.build.standalone ? findProgram("deno", searchPath(hostEnv)) : OWN_PROGRAM;
  return path && realPath(path);
}

export function polledLimits(): Abilities["limits"] {
  const polled = canMeasure() ? "measured ten times a second" : "not enforced";
  return { time: "enforced", memory: polled, processes: polled, cpu: "not enforced" };
}

export function hostAbilities(hostEnv: Record<string, string>): Abilities {
  const python = findProgram("python3", searchPath(hostEnv)) ? ["python" as const] : [];
  const deno = findDeno(hostEnv) ?? OWN_PROGRAM;
  return {
    languages: ["shell", "typescript", ...python],
    limits: polledLimits(),
    network: true,
    readOnly: [...SYSTEM_FOLDERS.filter(realPath), ...findToolchains(hostEnv).paths, deno],
  };
}

/** The host's programs, and the rules that show them. */
export function hostPrograms(policy: SandboxPolicy): Pick<OpenBackend, "env" | "deno" | "shell" | "shown"> {
  const { paths, env } = findToolchains(policy.hostEnv);
  const path = [...new Set([...searchPath(policy.hostEnv), "/usr/bin", "/bin"])];
  const deno = findDeno(policy.hostEnv);
  const venv = venvOf(policy);
  const python = venv ? pathsOfVenv(venv, policy.hostEnv) : [];
  const system = SYSTEM_FOLDERS.filter(realPath).map((path): Rule => ({ path, access: "read" }));
  return {
    env: { ...env, PATH: path.join(":") },
    deno,
    shell: findProgram("bash", [...NEWER_BASH, "/usr/bin", "/bin", ...path]) ?? "/bin/sh",
    shown: [...system, ...readable([...paths, ...python, deno ?? OWN_PROGRAM], policy)],
  };
}
