/** The registry of MCP servers. It reads config.yaml afresh, so a server can be used as soon as it is added. */
import * as z from "zod";
import { editConfig } from "../config/edit_config.ts";
import { loadSettings } from "../config/load.ts";
import { isConfined, McpServer, variablesOf } from "../config/mcp_servers.ts";
import { createRedactor, hasMask } from "../config/redact.ts";
import type { Settings } from "../config/settings.ts";
import { validate } from "../config/validate.ts";
import { InputError, NotFoundError, ToolError } from "../protocol/errors.ts";
import { didYouMean } from "../protocol/suggest.ts";
import { folderOf, readCatalogue } from "../tools/mcp/catalogue.ts";
import { describeReach, type Server, serversOf } from "../tools/mcp/server.ts";
import { toolsIn } from "../tools/mcp/tools.ts";
import { signatureOf } from "../tools/registry.ts";
import { requireRole } from "./roles.ts";
import type { Service } from "./service.ts";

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
  };
}

/** The service's own redactor does not know the secrets of a server that has only now been added. */
function redact<T>({ redactor }: Service, settings: Settings, value: T): T {
  return createRedactor(settings).value(redactor.value(value));
}
