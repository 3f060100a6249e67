/** Each user's own set of tools: the built-in ones, those of MCP servers, those that the user's runs created, and agents. */
import { join } from "node:path";
import { InputError, NotFoundError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import type { Settings } from "../config/settings.ts";
import { createTool } from "../created_tools/create_tool.ts";
import { type Definition, isCreated } from "../created_tools/definition.ts";
import { ToolStore } from "../created_tools/store.ts";
import { delegate } from "../delegation/tool.ts";
import { readFileOrPicture } from "../media/read_picture.ts";
import { describeImage, generateImage, transcribeSpeech } from "../media/tools.ts";
import { recallTool, rememberTool } from "../memory/tools.ts";
import { askUser } from "../pipeline/execute/tools/ask_user.ts";
import { giveUp } from "../pipeline/execute/tools/give_up.ts";
import { requestPermission } from "../pipeline/execute/tools/request_permission.ts";
import { CONVERSATION, isAgentTool } from "../protocol/agent.ts";
import type { User } from "../protocol/user.ts";
import type { Service } from "../run/run.ts";
import { scheduleTool } from "../schedule/tool.ts";
import { runCode } from "../tools/code/run_code.ts";
import { draftEmail } from "../tools/email/draft.ts";
import { editFile } from "../tools/files/edit.ts";
import { deleteFile, listFiles, writeFile } from "../tools/files/tools.ts";
import { calculate, convertUnits } from "../tools/math/tools.ts";
import { processTool } from "../tools/shell/background.ts";
import { installPackages, shell } from "../tools/shell/tools.ts";
import { regexExtract, repairJson, searchFiles } from "../tools/text/tools.ts";
import { think } from "../tools/think.ts";
import type { Tool, Tools } from "../tools/tool.ts";
import { httpFetch, webSearch } from "../tools/web/tools.ts";
import { inspect } from "../workspace/paths.ts";
import { MCP_HOST } from "./mcp_host.ts";

type Holder = Pick<User, "id"> & Partial<Pick<User, "role">>;

/** In the order in which a model is shown them. */
export function builtInTools({ search }: Pick<Settings, "search">): Map<string, Tool> {
  const tools: Tool[] = [
    ...[shell, processTool, runCode, readFileOrPicture, listFiles, writeFile, editFile, deleteFile, searchFiles],
    ...[calculate, convertUnits, regexExtract, repairJson, think, httpFetch, ...search ? [webSearch] : []],
    ...[draftEmail, installPackages, rememberTool, recallTool, describeImage, transcribeSpeech, generateImage],
    ...[askUser, requestPermission, giveUp],
    ...[delegate, createTool, scheduleTool],
  ];
  return new Map(tools.map((tool) => [tool.name, tool]));
}

/** A new map, so that nothing loaded into it reaches another user. It starts with what all users have of `known`. */
export function toolSet(settings: Settings, known: Tools, user: Holder): Pick<Service, "tools" | "loadTools"> {
  const tools = new Map([...known].filter(([, tool]) => !isPersonal(tool)));
  return {
    tools,
    // Each kind is imported only if there is one, since they load a schema validator or the YAML library.
    async loadTools(need) {
      const served = Object.keys(settings.mcp_servers).length > 0
        ? await (await import("../tools/mcp/tools.ts")).mcpTools(settings, need, MCP_HOST)
        : [];
      // Read every time, since a daemon outlives the making and the removal of a tool.
      const created = new ToolStore(settings.home, user.id).names().length > 0
        ? (await import("../created_tools/tools.ts")).createdTools(settings.home, user.id)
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
  return inspect(join(settings.home, "agents")) ? (await import("../agents/tools.ts")).agentTools(settings) : [];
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
