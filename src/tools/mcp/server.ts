import { resolvePath } from "../../config/home.ts";
import { isConfined, type McpServer } from "../../config/mcp_servers.ts";
import type { Settings } from "../../config/settings.ts";

/** A server of the settings, with its paths made absolute. */
export type Server = McpServer & { name: string };

export function serversOf({ mcp_servers, home, env }: Settings): Server[] {
  const resolve = (path: string): string => resolvePath(path, home, env);
  return Object.entries(mcp_servers).map(([name, server]) => ({
    ...server,
    name,
    cwd: server.cwd && resolve(server.cwd),
    read_paths: server.read_paths?.map(resolve),
    write_paths: server.write_paths?.map(resolve),
  }));
}

/** Whether its settings give it a token, which takes the place of a login. */
export function hasOwnToken({ headers = {} }: Server): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
}

/** Where the server runs and what it can reach, for whoever adds it or approves a call. */
export function describeReach(server: Server): string {
  const { name, url, cwd, read_paths = [], write_paths = [], network = [] } = server;
  const subject = `The MCP server ${name} runs`;
  if (url) return `${subject} at ${new URL(url).host}, outside the sandbox. A call's arguments are sent there.`;
  if (!isConfined(server)) return `${subject} outside the sandbox, and can reach all of your files and the network.`;
  const list = (items: string[], none: string): string => [...new Set(items)].join(", ") || none;
  const readable = [cwd ?? [], read_paths, write_paths].flat();
  return `${subject} inside the sandbox. It can read ${list(readable, "none of your files")}, ` +
    `write ${list(write_paths, "none of your files")}, and connect to ${list(network, "no host")}.`;
}
