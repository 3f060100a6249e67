/** What each server said when it was last asked, kept so that knowing its tools does not take starting it. */
import { dirname, join } from "node:path";
import * as z from "zod";
import { withVariables } from "../../config/mcp_servers.ts";
import type { Settings } from "../../config/settings.ts";
import { digest } from "./names.ts";
import type { Server } from "./server.ts";

const Listed = z.object({
  name: z.string(),
  description: z.string().optional(),
  inputSchema: z.record(z.string(), z.unknown()),
  /** It is no tool of the server's, but stands for this request about resources. */
  resources: z.enum(["list", "read"]).optional(),
});
export type Listed = z.infer<typeof Listed>;

const Catalogue = z.object({
  tools: z.array(Listed),
  /** Why some tools cannot be used, in a sentence each. */
  leftOut: z.array(z.string()).optional(),
  /** The revision that the server spoke. */
  protocol: z.string().optional(),
  /** Why it did not start the last time. `tools` are then those of the time before. */
  error: z.string().optional(),
});
export type Catalogue = z.infer<typeof Catalogue>;

/** Nothing, if the server was never asked under its present settings. */
export function readCatalogue(server: Server, settings: Settings): Catalogue | undefined {
  try {
    const stored = JSON.parse(Deno.readTextFileSync(pathOf(server, settings)));
    return stored.key === keyOf(server, settings) ? Catalogue.parse(stored) : undefined;
  } catch {
    // A damaged file is as good as none.
    return undefined;
  }
}

export function writeCatalogue(server: Server, settings: Settings, catalogue: Catalogue): void {
  const path = pathOf(server, settings);
  const draft = `${path}.${crypto.randomUUID()}`;
  const text = JSON.stringify({ key: keyOf(server, settings), ...Catalogue.parse(catalogue) });
  Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  Deno.writeTextFileSync(draft, text, { mode: 0o600 });
  Deno.renameSync(draft, path);
}

/** Holds the catalogue and, for a server in the sandbox, its private home. */
export function folderOf({ name }: Pick<Server, "name">, { home }: Settings): string {
  return join(home, "mcp", digest(name).slice(0, 16));
}

function pathOf(server: Server, settings: Settings): string {
  return join(folderOf(server, settings), "catalogue.json");
}

/** The variables count, since another token can mean other tools. Trust is our own affair. */
function keyOf(server: Server, { env }: Settings): string {
  return digest(JSON.stringify({ ...withVariables(server, env), trust: undefined }));
}
