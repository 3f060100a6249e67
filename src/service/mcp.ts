/** The registry of MCP servers. It reads config.yaml afresh, so a server can be used as soon as it is added. */
import * as z from "zod";
import { InputError, NotFoundError, ToolError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { editConfig } from "../config/edit_config.ts";
import { loadSettings } from "../config/load.ts";
import { readLogin } from "../config/mcp_logins.ts";
import type { LoginOptions } from "../tools/mcp/login.ts";
import { isConfined, McpServer, variablesOf } from "../config/mcp_servers.ts";
import { createRedactor } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { validate } from "../config/validate.ts";
import { hasMask } from "../secrets/redact.ts";
import { folderOf, readCatalogue } from "../tools/mcp/catalogue.ts";
import { describeReach, type Server, serversOf } from "../tools/mcp/server.ts";
import { toolsIn } from "../tools/mcp/tools.ts";
import { signatureOf } from "../tools/spec.ts";
import { requireRole } from "../users/roles.ts";
import type { Service } from "./service.ts";

export { resolvePath } from "../config/home.ts";
export { importServers } from "../config/mcp_import.ts";
export { isConfined, McpServer };

const RESOURCE_TIMEOUT_MS = 60_000;

export const McpServerName = z.string().regex(
  /^(?=.{1,32}$)[A-Za-z0-9]([_-]?[A-Za-z0-9])*$/,
  "must be up to 32 letters and digits, with single _ or - between them",
);

export const McpServerSummary = z.object({
  name: z.string(),
  runs: z.enum(["sandboxed", "unconfined", "remote"]),
  /** The same in a sentence. */
  caution: z.string(),
  command: z.string().optional(),
  args: z.array(z.string()).optional(),
  url: z.string().optional(),
  /** Names only, since the values may be secrets. */
  env: z.array(z.string()),
  headers: z.array(z.string()),
  trust: z.array(z.string()),
  /** How many it had when it was last asked, or null if it never was. */
  tools: z.number().nullable(),
  protocol: z.string().nullable(),
  error: z.string().nullable(),
  /** Why some of its tools cannot be used. */
  left_out: z.array(z.string()),
  logged_in: z.boolean(),
});
export type McpServerSummary = z.infer<typeof McpServerSummary>;

export const McpToolSummary = z.object({
  name: z.string(),
  /** Such as `files__read_text_file(path, head?)`. */
  signature: z.string(),
  description: z.string(),
  parameters: z.record(z.string(), z.unknown()),
  trusted: z.boolean(),
});
export type McpToolSummary = z.infer<typeof McpToolSummary>;

export async function listMcpServers(service: Service): Promise<McpServerSummary[]> {
  const settings = await presentSettings(service, "Listing MCP servers");
  return redact(service, settings, serversOf(settings).map((server) => summaryOf(server, settings)));
}

/** Writes the servers, by name, to config.yaml: all of them or none. It starts nothing. */
export async function addMcpServers(service: Service, given: Record<string, McpServer>): Promise<McpServerSummary[]> {
  const settings = await presentSettings(service, "Adding an MCP server");
  const servers = Object.entries(given).map(([name, data]) => {
    const problem = McpServerName.safeParse(name).error?.issues[0]?.message;
    if (problem) throw new InputError(`The name of an MCP server ${problem}.`);
    const where = `Cannot add the MCP server ${name}`;
    if (!data.command === !data.url) throw new InputError(`${where}: give either a command or a URL.`);
    const server = validate(McpServer, { data, where: () => where, spelling: () => undefined });
    if (server.command) requireRole(service, "owner", "Adding an MCP server that starts a program");
    // The first would send the owner's secrets to any address, and the second would lift the owner's own cards.
    if (variablesOf(server).length > 0) requireRole(service, "owner", "Referring to a variable");
    if (server.trust?.length) requireRole(service, "owner", "Trusting an MCP server's tools");
    if (hasMask(JSON.stringify(server))) throw new InputError(`${where}: it holds a [redacted:…] mask.`);
    if (Object.hasOwn(settings.mcp_servers, name)) throw new InputError(`${where}: there is one of that name already.`);
    return [name, server];
  });
  editConfig(settings.home, "mcp_servers", Object.fromEntries(servers));
  return (await listMcpServers(service)).filter(({ name }) => Object.hasOwn(given, name));
}

export async function removeMcpServer(service: Service, name: string): Promise<void> {
  const settings = await presentSettings(service, "Removing an MCP server");
  const server = findServer(settings, name);
  if (server.command) requireRole(service, "owner", "Removing an MCP server that starts a program");
  editConfig(settings.home, "mcp_servers", { [name]: undefined });
  if (server.url) await (await import("../tools/mcp/tokens.ts")).logOut(name, settings.home);
  await Deno.remove(folderOf(server, settings), { recursive: true }).catch(() => {});
}

/** Asks the server itself. Throws `ToolError`, with its stderr, if it does not answer. */
export async function mcpServerTools(service: Service, name: string): Promise<McpToolSummary[]> {
  const settings = await presentSettings(service, "Listing an MCP server's tools");
  const server = findServer(settings, name);
  const catalogue = await (await import("../tools/mcp/session.ts")).refreshCatalogue(server, settings);
  if (catalogue.error) throw new ToolError(redact(service, settings, catalogue.error));
  const tools = toolsIn(server, catalogue).map((tool) => ({
    name: tool.name,
    description: tool.description,
    parameters: tool.jsonSchema ?? {},
    signature: signatureOf(tool),
    trusted: !tool.highRisk?.({}),
  }));
  return redact(service, settings, tools);
}

/** The list of the server's resources, or the text of the one at `uri`. */
export async function mcpResources(
  service: Service,
  name: string,
  uri: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const settings = await presentSettings(service, "Reading an MCP server's resources");
  await using session = new (await import("../tools/mcp/session.ts")).Session(findServer(settings, name), settings);
  const wanted = uri === undefined ? "list" : "read";
  return await redacted(service, settings, async () => {
    const tool = (await session.tools(signal)).find(({ resources }) => resources === wanted);
    if (!tool) throw new ToolError(`The MCP server ${name} has no resources.`);
    return session.call(tool.name, { uri }, { signal, timeoutMs: RESOURCE_TIMEOUT_MS });
  });
}

export async function logInToMcpServer(service: Service, name: string, options: LoginOptions): Promise<void> {
  const settings = await presentSettings(service, "Logging in to an MCP server");
  const { logIn } = await import("../tools/mcp/login.ts");
  await redacted(service, settings, () => logIn(findServer(settings, name), settings, options));
}

/** Returns nothing if there was no login. */
export async function logOutOfMcpServer(service: Service, name: string): Promise<{ revoked: boolean } | undefined> {
  const settings = await presentSettings(service, "Logging out of an MCP server");
  // A server that was taken out of config.yaml by hand can still have a login.
  const ended = await (await import("../tools/mcp/tokens.ts")).logOut(name, settings.home);
  if (!ended) findServer(settings, name);
  return ended;
}

async function redacted<T>(service: Service, settings: Settings, work: () => Promise<T>): Promise<T> {
  try {
    return redact(service, settings, await work());
  } catch (error) {
    throw error instanceof ToolError ? new ToolError(redact(service, settings, error.message)) : error;
  }
}

function presentSettings(service: Service, what: string): Promise<Settings> {
  requireRole(service, "sudo", what);
  return loadSettings({ ...service.settings.env, AGENTCORE_HOME: service.settings.home });
}

function findServer(settings: Settings, name: string): Server {
  const server = serversOf(settings).find((server) => server.name === name);
  if (server) return server;
  throw new NotFoundError(`There is no MCP server "${name}".${didYouMean(name, Object.keys(settings.mcp_servers))}`);
}

function summaryOf(server: Server, settings: Settings): McpServerSummary {
  const { name, command, args, url, env = {}, headers = {}, trust = [] } = server;
  const catalogue = readCatalogue(server, settings);
  return {
    name,
    runs: url ? "remote" : isConfined(server) ? "sandboxed" : "unconfined",
    caution: describeReach(server),
    command,
    args,
    // Some services put the key in the address.
    url: url?.replace(/(?<=\/\/)[^/]*@/, "…@").replace(/\?.*/, "?…"),
    env: Object.keys(env),
    headers: Object.keys(headers),
    trust,
    tools: catalogue?.tools.length ?? null,
    protocol: catalogue?.protocol ?? null,
    error: catalogue?.error ?? null,
    left_out: catalogue?.leftOut ?? [],
    logged_in: readLogin(settings.home, server).granted !== undefined,
  };
}

/** The service's own redactor does not know the secrets of a server that has only now been added. */
function redact<T>({ redactor }: Service, settings: Settings, value: T): T {
  return createRedactor(settings).value(redactor.value(value));
}
