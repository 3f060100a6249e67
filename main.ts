import { raiseOpenFileLimit } from "./sandbox/open_files.ts";
import { WORKER_ARGUMENT } from "./sandbox/worker_argument.ts";
import { main } from "./src/cli/main.ts";
import { READER_ARGUMENT } from "./src/tools/documents/limits.ts";

if (Deno.build.standalone) raiseOpenFileLimit();
const [first, second = ""] = Deno.args;
if (first === WORKER_ARGUMENT) Deno.exit(await (await import("./sandbox/worker.ts")).runWorker(second));
if (first === READER_ARGUMENT) Deno.exit(await (await import("./src/tools/documents/reader.ts")).serveDocument(second));
Deno.exit(await main(Deno.args, Deno.env.toObject()));
