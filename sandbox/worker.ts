import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** A Web Worker takes permissions but never says that it has finished. A Node worker inside it inherits them, and does. */
const SUPERVISOR = `
import { Worker } from "node:worker_threads";
self.onmessage = ({ data: entry }) => {
  const start = "Deno.exit = require('node:process').exit; import(" + JSON.stringify(entry) + ")";
  new Worker(start, { eval: true })
    .on("error", (error) => { console.error(error); postMessage(1); })
    .on("exit", (code) => postMessage(code));
};`;

/**
 * Runs a prepared TypeScript program in this process and returns its exit status: what a compiled binary does when
 * started with WORKER_ARGUMENT. It needs --unstable-worker-options. A Worker is no boundary by itself, so only the
 * backends that the operating system enforces start it.
 */
export function runWorker(folder: string): Promise<number> {
  const { read, write, ...rest } = JSON.parse(Deno.readTextFileSync(join(folder, "deno.json"))).permissions.default;
  const permissions = { ...rest, read: read.allow, write: write.allow, run: false, ffi: false, import: false };
  const options = { type: "module" as const, deno: { permissions } };
  const worker = new Worker(`data:text/javascript,${encodeURIComponent(SUPERVISOR)}`, options);
  worker.postMessage(pathToFileURL(join(folder, "entry.js")).href);
  return new Promise((resolve) => worker.onmessage = ({ data }) => resolve(Number(data)));
}
