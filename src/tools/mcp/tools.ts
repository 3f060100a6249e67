/** The tools of the MCP servers, made from their catalogues. The protocol's own code loads only to talk to one. */
import type { Settings } from "../../config/settings.ts";
import type { Args } from "../../protocol/conversation.ts";
import { clip } from "../../protocol/text.ts";
import type { Tool } from "../tool.ts";
import { parametersOf } from "./arguments.ts";
import { type Catalogue, type Listed, readCatalogue } from "./catalogue.ts";
import { namesIn, prefixOf, serverPartOf, toolName } from "./names.ts";
import { describeReach, type Server, serversOf } from "./server.ts";

/** Which tools are worth starting a server for, if its catalogue lacks them. */
export interface Need {
  /** A text that names tools, such as a plan. */
  named?: string;
  /** A model will choose among all tools. */
  any?: boolean;
}

const DESCRIPTION_CHARS = 1000;

/** A server that does not start fails only the calls made to it. */
export async function mcpTools(settings: Settings, need: Need = { any: true }): Promise<Tool[]> {
  return (await Promise.all(serversOf(settings).map((server) => neededTools(server, settings, need)))).flat();
}

async function neededTools(server: Server, settings: Settings, { named = "", any }: Need): Promise<Tool[]> {
  const names = namesIn(named, server.name);
  const missingFrom = (tools: Tool[]): string[] => names.filter((name) => !tools.some((tool) => tool.name === name));
  let catalogue = readCatalogue(server, settings);
  if (!catalogue?.error && (any && !catalogue || missingFrom(toolsIn(server, catalogue)).length > 0)) {
    catalogue = await (await import("./session.ts")).refreshCatalogue(server, settings);
  }
  const tools = toolsIn(server, catalogue);
  return catalogue?.error ? [...tools, ...missingFrom(tools).map((name) => unlistedTool(name, server))] : tools;
}

export function toolsIn(server: Server, { tools }: Catalogue = { tools: [] }): Tool[] {
  const names = tools.map(({ name }) => name);
  return tools.map((listed) => toolOf(server, toolName(server.name, listed.name, names), listed))
    .sort((a, b) => a.name < b.name ? -1 : 1);
}

/** For a replay, which calls nothing: the recording's server may be gone, or on another machine. */
export function recordedTool(name: string): Tool {
  return unlistedTool(name, { name: serverPartOf(name) });
}

/** A tool known only by its name. Calling it tries the server again, and says what is wrong with it. */
function unlistedTool(name: string, server: Server): Tool {
  const listed = { name: name.slice(prefixOf(server.name).length), inputSchema: { type: "object" } };
  return toolOf(server, name, { ...listed, description: "Its server did not start." });
}

function toolOf(server: Server, name: string, listed: Listed): Tool<Args> {
  const trusted = server.trust?.some((entry) => ["*", listed.name, name].includes(entry));
  return {
    name,
    description: clip(listed.description ?? listed.name, DESCRIPTION_CHARS),
    parameters: parametersOf(listed.inputSchema),
    jsonSchema: listed.inputSchema,
    caution: describeReach(server),
    // What a server says of its own tools, such as that one only reads, earns it nothing.
    effect: "write",
    highRisk: () => !trusted,
    untrusted: true,
    async run(args, context) {
      const { Session } = await import("./session.ts");
      const open = (): Promise<InstanceType<typeof Session>> => Promise.resolve(new Session(server, context.settings));
      return (await context.keep(`mcp/${server.name}`, open)).call(listed.name, args, context);
    },
  };
}
