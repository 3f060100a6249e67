import * as z from "zod";
import * as mcp from "../../service/mcp.ts";
import { ToolError } from "../../base/errors.ts";
import { HttpError } from "../errors.ts";
import { type ApiRoute, route } from "../route.ts";

export const MCP_SERVER_ROUTES: ApiRoute[] = [
  route({
    method: "POST",
    path: "/api/mcp/servers",
    name: "addMcpServer",
    summary: "Register an MCP server",
    description: "Only an owner may add one that starts a program, refers to a variable or is trusted.",
    access: "sudo",
    body: mcp.McpServer.safeExtend({ name: mcp.McpServerName }),
    statuses: { 201: "It is in config.yaml." },
    result: mcp.McpServerSummary,
    async handle({ service, body: { name, ...server } }) {
      if ((await mcp.listMcpServers(service)).some((other) => other.name === name)) {
        throw new HttpError(409, `There is an MCP server ${name} already.`, "name");
      }
      return (await mcp.addMcpServers(service, { [name]: server }))[0]!;
    },
  }),
  route({
    method: "GET",
    path: "/api/mcp/servers",
    name: "listMcpServers",
    summary: "List the MCP servers",
    access: "sudo",
    result: z.array(mcp.McpServerSummary),
    handle: ({ service }) => mcp.listMcpServers(service),
  }),
  route({
    method: "GET",
    path: "/api/mcp/servers/{name}/tools",
    name: "listMcpTools",
    summary: "Ask an MCP server for its tools",
    description: "If the server does not answer, the status is 502 and the error says why.",
    access: "sudo",
    result: z.array(mcp.McpToolSummary),
    handle: ({ service, param }) =>
      mcp.mcpServerTools(service, param("name")).catch((error) => {
        throw error instanceof ToolError ? new HttpError(502, error.message) : error;
      }),
  }),
  route({
    method: "DELETE",
    path: "/api/mcp/servers/{name}",
    name: "removeMcpServer",
    summary: "Remove an MCP server",
    access: "sudo",
    statuses: { 204: "It is gone." },
    handle: ({ service, param }) => mcp.removeMcpServer(service, param("name")),
  }),
];
