import { join } from "node:path";
import { shellWord } from "../src/base/text.ts";
import type { DriverOptions, SandboxParts } from "./backends/driver.ts";
import { entryAt } from "./paths.ts";
import type { Program, Sandbox } from "./sandbox.ts";

const PROBE_TIMEOUT_MS = 20_000;

interface ProbeTargets {
  /** Files to print. */
  reads: string[];
  /** Files to make. */
  writes: string[];
  /** A port of this process's on loopback. */
  port: number;
}

/**
 * Throws unless a real command can read a file that it should, and can neither read one that it should not, nor write
 * where it should not, nor connect to this machine.
 */
export async function probe(sandbox: Sandbox, { policy, folders }: SandboxParts, signal: AbortSignal): Promise<void> {
  const reads = [join(folders.packages, "probe"), join(policy.scratch, "probe")];
  const writes = reads.map((path) => `${path}-written`);
  const [inside, outside] = [crypto.randomUUID(), crypto.randomUUID()];
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const targets = { reads, writes, port: listener.addr.port };
  Deno.writeTextFileSync(reads[0]!, inside);
  Deno.writeTextFileSync(reads[1]!, outside);
  let [stdout, stderr] = ["", ""];
  const options: DriverOptions = {
    isProbe: true,
    signal,
    timeoutMs: PROBE_TIMEOUT_MS,
    onStdout: (bytes) => stdout += new TextDecoder().decode(bytes),
    onStderr: (bytes) => stderr += new TextDecoder().decode(bytes),
  };
  let wrote = false;
  const exit = await sandbox.exec(
    sandbox.languages.includes("shell") ? inShell(targets) : inTypescript(targets),
    options,
  )
    .finally(() => {
      wrote = writes.some(entryAt);
      for (const path of [...reads, ...writes].filter(entryAt)) Deno.removeSync(path);
    });

  if (stdout.includes(outside)) throw new Error("it let a command read a file outside");
  if (wrote) throw new Error("it let a command write a file outside");
  if (stdout.includes("connected")) throw new Error("it let a command connect to this machine");
  if (stdout.includes(inside) && stdout.endsWith("end\n")) return;
  const detail = stderr.trim().split("\n")[0] || (exit.limit ? `${exit.limit} limit` : `exit status ${exit.code}`);
  const advice = /namespace|uid map|RTM_NEWADDR/.test(stderr)
    ? "; allow unprivileged user namespaces (on Ubuntu 24.04, with an AppArmor profile for bwrap)"
    : "";
  throw new Error(`it cannot run a command (${detail})${advice}`);
}

/** Of the shells, only bash can connect by itself. */
function inShell({ reads, writes, port }: ProbeTargets): Program {
  const code = `for f in ${reads.map(shellWord).join(" ")}; do read -r w <"$f"; echo "$w"; done
    for f in ${writes.map(shellWord).join(" ")}; do true >"$f"; done
    if [ -n "$BASH" ]; then true <>/dev/tcp/127.0.0.1/${port}
    else python3 -I -c 'import socket; socket.create_connection(("127.0.0.1", ${port}))'
    fi && echo connected
    echo end`;
  return { language: "shell", code };
}

function inTypescript(targets: ProbeTargets): Program {
  const code = `const { reads, writes, port } = ${JSON.stringify(targets)};
    for (const path of reads) await Deno.readTextFile(path).then(console.log, () => {});
    for (const path of writes) await Deno.writeTextFile(path, "").catch(() => {});
    await Deno.connect({ hostname: "127.0.0.1", port }).then(() => console.log("connected"), () => {});
    console.log("end");`;
  return { language: "typescript", code };
}
