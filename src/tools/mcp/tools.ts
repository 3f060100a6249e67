/** The tools of the MCP servers, made from their catalogues. The MCP client library loads only to talk to one. */
import { clip } from "../../base/text.ts";
import type { Settings } from "../../config/settings.ts";
import type { Args } from "../../protocol/conversation.ts";
import { loginSecrets } from "../../config/mcp_logins.ts";
import type { NamedSecret } from "../../secrets/values.ts";
import type { ShowPicture } from "./content.ts";
import type { Tool, ToolContext, ToolNeed } from "../tool.ts";
import { parametersOf } from "./arguments.ts";
import { type Catalogue, type Listed, readCatalogue } from "./catalogue.ts";
import { namesIn, prefixOf, serverPartOf, toolName } from "./names.ts";
import { describeReach, type Server, serversOf } from "./server.ts";

const DESCRIPTION_CHARS = 1000;

/** What a call needs of its run, which the tools in this folder do not know. */
export interface McpHost<R = unknown> {
  pictureShower(context: ToolContext<R>): ShowPicture;
  learnSecrets(context: ToolContext<R>, secrets: NamedSecret[]): void;
}

/** A server that does not start fails only the calls made to it. */
export async function mcpTools(settings: Settings, need: ToolNeed = { any: true }, host?: McpHost): Promise<Tool[]> {
  return (await Promise.all(serversOf(settings).map((server) => neededTools(server, settings, need, host)))).flat();
}

async function neededTools(
  server: Server,
  settings: Settings,
  { named = "", any }: ToolNeed,
  host?: McpHost,
): Promise<Tool[]> {
  const names = namesIn(named, server.name);
  const missingFrom = (tools: Tool[]): string[] => names.filter((name) => !tools.some((tool) => tool.name === name));
  let catalogue = readCatalogue(server, settings);
  if (!catalogue?.error && (any && !catalogue || missingFrom(toolsIn(server, catalogue)).length > 0)) {
    catalogue = await (await import("./session.ts")).refreshCatalogue(server, settings);
  }
  const tools = toolsIn(server, catalogue, host);
  return catalogue?.error ? [...tools, ...missingFrom(tools).map((name) => unlistedTool(name, server, host))] : tools;
}

export function toolsIn(server: Server, { tools }: Catalogue = { tools: [] }, host?: McpHost): Tool[] {
  const names = tools.map(({ name }) => name);
  return tools.map((listed) => toolOf(server, toolName(server.name, listed.name, names), listed, host))
    .sort((a, b) => a.name < b.name ? -1 : 1);
}

/** For a replay, which calls nothing: the recording's server may be gone, or on another machine. */
export function recordedTool(name: string): Tool {
  return unlistedTool(name, { name: serverPartOf(name) });
}

/** A tool known only by its name. Calling it tries the server again, and says what is wrong with it. */
function unlistedTool(name: string, server: Server, host?: McpHost): Tool {
  const listed = { name: name.slice(prefixOf(server.name).length), inputSchema: { type: "object" } };
  return toolOf(server, name, { ...listed, description: "Its server did not start." }, host);
}

function toolOf(server: Server, name: string, listed: Listed, host?: McpHost): Tool<Args> {
  const trusted = server.trust?.some((entry) => ["*", listed.name, name].includes(entry));
  return {
    name,
    description: clip(listed.description ?? listed.name, DESCRIPTION_CHARS),
    parameters: parametersOf(listed.inputSchema),
    jsonSchema: listed.inputSchema,
    source: serverPartOf(name),
    caution: describeReach(server),
    // What a server says of its own tools, such as that one only reads, earns it nothing.
    effect: "write",
    highRisk: () => !trusted,
    untrusted: true,
    async run(args, context) {
      const { Session } = await import("./session.ts");
      const open = (): Promise<InstanceType<typeof Session>> => Promise.resolve(new Session(server, context.settings));
      const session = await context.keep(`mcp/${server.name}`, open);
      const { signal, timeoutMs, settings: { home } } = context;
      // A token can be newer than the run's redactor, and the call itself may renew it.
      const learnTokens = (): void => host?.learnSecrets(context, loginSecrets(home, server.name));
      learnTokens();
      return session.call(listed.name, args, { signal, timeoutMs, show: host?.pictureShower(context) }).finally(
        learnTokens,
      );
    },
  };
}
