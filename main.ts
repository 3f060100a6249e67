import { WORKER_ARGUMENT } from "./sandbox/worker_argument.ts";
import { main } from "./src/cli/main.ts";

const [first, folder = ""] = Deno.args;
if (first === WORKER_ARGUMENT) Deno.exit(await (await import("./sandbox/worker.ts")).runWorker(folder));
Deno.exit(await main(Deno.args, Deno.env.toObject()));
