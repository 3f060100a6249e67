/** What `mcp login` keeps for a hosted server, in a file that only the user can read. */
import { dirname, join } from "node:path";
import * as z from "zod";
import type { NamedSecret } from "../secrets/values.ts";

const McpLogin = z.object({
  /** The only address that the access token is sent to. */
  url: z.string(),
  /** All the scopes that were granted or that the server has asked for, which the next login requests. */
  scope: z.string().optional(),
  /** Where the server last said that its OAuth metadata is. */
  metadataUrl: z.string().optional(),
  /** The port of the redirect, if the user registered the client themselves. It is then used again. */
  ownClientPort: z.number().optional(),
  granted: z.object({
    /** The authorisation server as it was at the login. The refresh token is sent nowhere else. */
    issuerUrl: z.string(),
    metadata: z.looseObject({ revocation_endpoint: z.string().optional() }).optional(),
    resource: z.string().optional(),
    client: z.looseObject({ client_id: z.string(), client_secret: z.string().optional() }),
    tokens: z.object({ access_token: z.string(), refresh_token: z.string().optional() }),
  }).optional(),
});
export type McpLogin = z.infer<typeof McpLogin>;

type NamedServer = { name: string; url?: string };

export function loginPath(home: string, name: string): string {
  return join(home, "mcp", "logins", `${encodeURIComponent(name)}.json`);
}

/** A login that was made for another address does not count, even under the same name. */
export function readLogin(home: string, { name, url = "" }: NamedServer): McpLogin {
  const login = storedLogin(home, name);
  return login?.url === url ? login : { url };
}

/** Holds a lock meanwhile: a refresh token may work only once, and the daemon and a command can both want it. */
export async function updateLogin(
  home: string,
  server: NamedServer,
  change: (login: McpLogin) => McpLogin | Promise<McpLogin>,
): Promise<McpLogin> {
  const path = loginPath(home, server.name);
  await Deno.mkdir(dirname(path), { recursive: true, mode: 0o700 });
  using lock = await Deno.open(`${path}.lock`, { create: true, write: true, mode: 0o600 });
  await lock.lock(true);
  const login = McpLogin.parse(await change(readLogin(home, server)));
  await Deno.writeTextFile(`${path}.new`, JSON.stringify(login), { mode: 0o600 });
  await Deno.rename(`${path}.new`, path);
  return login;
}

export function loginSecrets(home: string, name: string): NamedSecret[] {
  const { client, tokens } = storedLogin(home, name)?.granted ?? {};
  return [tokens?.access_token, tokens?.refresh_token, client?.client_secret]
    .flatMap((value): NamedSecret[] => value ? [[`MCP_${name.replace(/\W/g, "_")}`, value]] : []);
}

export function storedLogin(home: string, name: string): McpLogin | undefined {
  try {
    return McpLogin.parse(JSON.parse(Deno.readTextFileSync(loginPath(home, name))));
  } catch {
    // A damaged file is as good as none: the user is asked to log in.
    return undefined;
  }
}
