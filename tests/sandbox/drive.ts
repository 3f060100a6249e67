/** A stand-in for agentcore's process, for tests that kill it, bundle it or run it as another user. */
import { openSandbox } from "../../sandbox/open.ts";
import { WORKER_ARGUMENT } from "../../sandbox/worker_argument.ts";

if (Deno.args[0] === WORKER_ARGUMENT) {
  const { runWorker } = await import("../../sandbox/worker.ts");
  Deno.exit(await runWorker(Deno.args[1]));
}

const [policy, ...programs] = Deno.args.map((json) => JSON.parse(json));
const signal = new AbortController().signal;
const sandbox = await openSandbox(policy, signal);
for (const { env, ...program } of programs) {
  await sandbox.exec(program, {
    env,
    signal,
    timeoutMs: 60_000,
    egress: { admit: () => Promise.resolve(["127.0.0.1"]) },
    onStdout: (bytes) => Deno.stdout.writeSync(bytes),
    onStderr: (bytes) => Deno.stderr.writeSync(bytes),
  });
}
await sandbox.close();
