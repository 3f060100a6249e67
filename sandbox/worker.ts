import { join } from "node:path";
import { pathToFileURL } from "node:url";
import resolveImports from "./guest/imports.js" with { type: "text" };
import { serveCommands } from "./guest/runner.ts";
import { RUNNER_ARGUMENT } from "./worker_argument.ts";

/** A Web Worker takes permissions but never says when it is done. A Node worker in it inherits them, and says so. */
const SUPERVISOR = `
import { Worker } from "node:worker_threads";
self.onmessage = ({ data: { prelude, ...workerData } }) => {
  // By itself, Deno.exit in a worker loses the status.
  const start = \`const { parentPort, workerData } = require("node:worker_threads");
    Deno.exit = (code = 0) => {
      parentPort.postMessage(code);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    };
    import(workerData.entry);\`;
  new Worker("{" + prelude + "}" + start, { eval: true, workerData })
    .on("error", (error) => { console.error(error); postMessage(1); })
    .on("message", (code) => postMessage(code))
    .on("exit", (code) => postMessage(code));
};`;

/**
 * Runs a prepared TypeScript program in this process and returns its exit status: what a compiled binary does when
 * started with WORKER_ARGUMENT. It needs --unstable-worker-options. A Worker is no boundary by itself, so only the
 * backends that the operating system enforces start it.
 */
export function runWorker(folder: string): Promise<number> {
  if (folder === RUNNER_ARGUMENT) return serveCommands();
  const config = JSON.parse(Deno.readTextFileSync(join(folder, "deno.json")));
  const { read, write, ...rest } = config.permissions.default;
  const permissions = { ...rest, read: read.allow, write: write.allow, run: false, ffi: false, import: false };
  const options = { type: "module" as const, deno: { permissions } };
  const worker = new Worker(`data:text/javascript,${encodeURIComponent(SUPERVISOR)}`, options);
  worker.postMessage({
    prelude: resolveImports,
    entry: pathToFileURL(join(folder, "entry.js")).href,
    folder,
    imports: config.imports,
  });
  return new Promise((resolve) => worker.onmessage = ({ data }) => resolve(Number(data)));
}
