import { join } from "node:path";
import type { Parts } from "./confine.ts";
import type { Program, Sandbox } from "./sandbox.ts";

const PROBE_TIMEOUT_MS = 20_000;

/** Throws unless a real command can read a file that it should, and cannot read one that it should not. */
export async function probe(sandbox: Sandbox, { policy, folders }: Parts, signal: AbortSignal): Promise<void> {
  const env = { INSIDE: join(folders.packages, "probe"), OUTSIDE: join(policy.scratch, "probe") };
  const [inside, outside] = [crypto.randomUUID(), crypto.randomUUID()];
  const program: Program = sandbox.languages.includes("shell")
    ? { language: "shell", code: `for f in "$INSIDE" "$OUTSIDE"; do read -r w <"$f"; echo "$w"; done; echo end` }
    : {
      language: "typescript",
      code: `for (const name of ["INSIDE", "OUTSIDE"]) {
          await Deno.readTextFile(Deno.env.get(name)).then(console.log, () => {});
        }
        console.log("end");`,
    };
  Deno.writeTextFileSync(env.INSIDE, inside);
  Deno.writeTextFileSync(env.OUTSIDE, outside);
  let [stdout, stderr] = ["", ""];
  const exit = await sandbox.exec(program, {
    env,
    signal,
    timeoutMs: PROBE_TIMEOUT_MS,
    onStdout: (bytes) => stdout += new TextDecoder().decode(bytes),
    onStderr: (bytes) => stderr += new TextDecoder().decode(bytes),
  }).finally(() => Object.values(env).forEach((path) => Deno.removeSync(path)));

  if (stdout.includes(outside)) throw new Error("it let a command read a file outside");
  if (stdout.includes(inside) && stdout.endsWith("end\n")) return;
  const detail = stderr.trim().split("\n")[0] || (exit.limit ? `${exit.limit} limit` : `exit status ${exit.code}`);
  const advice = /namespace|uid map|RTM_NEWADDR/.test(stderr)
    ? "; allow unprivileged user namespaces (on Ubuntu 24.04, with an AppArmor profile for bwrap)"
    : "";
  throw new Error(`it cannot run a command (${detail})${advice}`);
}
