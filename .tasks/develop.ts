/** `deno task agentcore`: runs from source, in the folder that the user called from instead of the project's root. */
import { main } from "../src/cli/main.ts";

const calledFrom = Deno.env.get("INIT_CWD");
if (calledFrom) Deno.chdir(calledFrom);
// A task does not overwrite this variable, so a child that inherited it would start in the wrong folder.
Deno.env.delete("INIT_CWD");
Deno.exit(await main(Deno.args, Deno.env.toObject()));
