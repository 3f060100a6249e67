/** How the runner's program is started. */
import { join } from "node:path";
import processes from "../guest/processes.ts" with { type: "text" };
import proxy_port from "../guest/proxy_port.ts" with { type: "text" };
import runner from "../guest/runner.ts" with { type: "text" };
import wire from "../guest/wire.ts" with { type: "text" };
import { OWN_PROGRAM, RUNNER_ARGUMENT, WORKER_ARGUMENT } from "../worker_argument.ts";

/** In a sandbox the runner has no cache that a command could have written. A compiled binary keeps one in TMPDIR. */
export const RUNNER_ENV = { DENO_DIR: "/run/agentcore", TMPDIR: "/dev/null", DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1" };

/** Deno saves transpiled code here, and retries for 150 ms if it cannot. So each runner gets an empty folder there. */
export const TRANSPILED_CODE = `${RUNNER_ENV.DENO_DIR}/gen`;

/** The runner mostly waits, so it does without V8's compilers, helper threads and most of its young heap. */
const V8_FLAGS = "--v8-flags=--jitless,--single-threaded,--max-semi-space-size=1";

/** Writes the runner's source into `folder`, and returns the arguments with which `deno` runs it. */
export function writeRunner(folder: string): string[] {
  for (const [name, text] of Object.entries({ processes, proxy_port, runner, wire })) {
    Deno.writeTextFileSync(join(folder, `${name}.ts`), text);
  }
  Deno.writeTextFileSync(
    join(folder, "main.js"),
    `import { serveCommands } from "./runner.ts"; await serveCommands();`,
  );
  return ["run", "--allow-all", "--quiet", "--no-config", "--no-npm", V8_FLAGS, join(folder, "main.js")];
}

/** The command line that starts the runner with the program that runs agentcore. A compiled binary has it built in. */
export function hostRunnerCommand(folder: string): [program: string, ...args: string[]] {
  return [OWN_PROGRAM, ...Deno.build.standalone ? [WORKER_ARGUMENT, RUNNER_ARGUMENT] : writeRunner(folder)];
}

export function spawnRunner([program, ...args]: string[], env = RUNNER_ENV): Deno.ChildProcess {
  // It is detached so that Ctrl-C at the terminal reaches only agentcore, which then ends things in order.
  const options = { args, cwd: "/", env, clearEnv: true, detached: true };
  return new Deno.Command(program!, { ...options, stdin: "piped", stdout: "piped", stderr: "piped" }).spawn();
}
