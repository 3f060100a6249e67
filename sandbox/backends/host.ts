/** What the backends that run the host's own programs have in common. */
import { readable } from "../layout.ts";
import { findProgram, realPath, searchPath } from "../paths.ts";
import type { Rule } from "../rules.ts";
import type { Policy } from "../sandbox.ts";
import { baseOfVenv, findToolchains, SYSTEM_FOLDERS } from "../toolchains.ts";
import { canMeasure } from "../usage.ts";
import type { Abilities, Enclosure } from "./driver.ts";

/** In a compiled binary, `Deno.execPath()` is agentcore itself. */
export function findDeno(hostEnv: Record<string, string>): string | undefined {
  const path = Deno.build.standalone ? findProgram("deno", searchPath(hostEnv)) : Deno.execPath();
  return path && realPath(path);
}

export function polledLimits(): Abilities["limits"] {
  const polled = canMeasure() ? "measured ten times a second" : "not enforced";
  return { time: "enforced", memory: polled, processes: polled, cpu: "not enforced" };
}

export function hostAbilities(hostEnv: Record<string, string>): Abilities {
  const python = findProgram("python3", searchPath(hostEnv)) ? ["python" as const] : [];
  const deno = findDeno(hostEnv) ?? Deno.execPath();
  return {
    languages: ["shell", "typescript", ...python],
    limits: polledLimits(),
    network: true,
    readOnly: [...SYSTEM_FOLDERS.filter(realPath), ...findToolchains(hostEnv).paths, deno],
  };
}

/** The host's programs, and the rules that show them. */
export function hostPrograms(policy: Policy): Pick<Enclosure, "env" | "deno" | "shell" | "shown"> {
  const { paths, env } = findToolchains(policy.hostEnv);
  const path = [...new Set([...searchPath(policy.hostEnv), "/usr/bin", "/bin"])];
  const deno = findDeno(policy.hostEnv);
  const python = policy.venv ? baseOfVenv(policy.venv, policy.hostEnv) : [];
  const system = SYSTEM_FOLDERS.filter(realPath).map((path): Rule => ({ path, access: "read" }));
  return {
    env: { ...env, PATH: path.join(":") },
    deno,
    shell: findProgram("bash", ["/usr/bin", "/bin", ...path]) ?? "/bin/sh",
    shown: [...system, ...readable([...paths, ...python, deno ?? Deno.execPath()], policy)],
  };
}
