/** Each user's own set of tools: the built-in ones, those of MCP servers, those that the user's runs created, and agents. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { CONVERSATION, isAgentTool } from "../protocol/agent.ts";
import { InputError, NotFoundError } from "../protocol/errors.ts";
import { didYouMean } from "../protocol/suggest.ts";
import type { User } from "../protocol/user.ts";
import { type Definition, isCreated } from "../tools/created/definition.ts";
import { ToolStore } from "../tools/created/store.ts";
import type { Tools } from "../tools/registry.ts";
import type { Tool } from "../tools/tool.ts";
import type { Service } from "./service.ts";

type Holder = Pick<User, "id"> & Partial<Pick<User, "role">>;

/** A new map, so that nothing loaded into it reaches another user. It starts with what all users have of `known`. */
export function toolsFor(settings: Settings, known: Tools, user: Holder): Pick<Service, "tools" | "loadTools"> {
  const tools = new Map([...known].filter(([, tool]) => !isPersonal(tool)));
  return {
    tools,
    async loadTools(need) {
      const served = Object.keys(settings.mcp_servers).length > 0
        ? await (await import("../tools/mcp/tools.ts")).mcpTools(settings, need)
        : [];
      // Read every time, since a daemon outlives the making and the removal of a tool.
      const created = new ToolStore(settings.home, user.id).names().length > 0
        ? (await import("../tools/created/tools.ts")).createdTools(settings.home, user.id)
        : [];
      const agents = user.role === "owner" ? await agentsFor(settings) : [];
      for (const [name, tool] of tools) if (isPersonal(tool)) tools.delete(name);
      for (const tool of [...served, ...agents]) tools.set(tool.name, tool);
      for (const tool of created) if (!tools.has(tool.name)) tools.set(tool.name, tool);
    },
  };
}

/** Agents are approved, and keep their state, for owners. */
function isPersonal(tool: Tool): boolean {
  return isCreated(tool) || isAgentTool(tool.name) && tool.name !== CONVERSATION;
}

async function agentsFor(settings: Settings): Promise<Tool[]> {
  return existsSync(join(settings.home, "agents")) ? (await import("../agents/tools.ts")).agentTools(settings) : [];
}

/** A run has the tools of the user who started it, whoever drives it. */
export function withToolsOf(service: Service, user: string): Service {
  return { ...service, ...toolsFor(service.settings, service.tools, service.userOf(user) ?? { id: user }) };
}

/** A created tool comes with its definition. */
export async function findTool(service: Service, name: string): Promise<{ tool: Tool; definition?: Definition }> {
  await service.loadTools({ named: name });
  const tool = service.tools.get(name);
  if (tool && !isCreated(tool)) return { tool };
  const store = storeOf(service);
  // Reading comes first, since it says what is wrong with a file that did not load.
  const definition = store.has(name) ? store.read(name) : undefined;
  if (!tool) throw new NotFoundError(`There is no tool "${name}".${didYouMean(name, service.tools.keys())}`);
  return { tool, definition };
}

export async function removeTool(service: Service, name: string): Promise<void> {
  const store = storeOf(service);
  if (store.has(name)) return store.remove(name);
  await service.loadTools({});
  if (service.tools.has(name)) throw new InputError(`${name} is not a created tool, so it cannot be removed.`);
  throw new NotFoundError(`There is no created tool "${name}".${didYouMean(name, store.names())}`);
}

function storeOf({ settings, user }: Service): ToolStore {
  return new ToolStore(settings.home, user.id);
}
