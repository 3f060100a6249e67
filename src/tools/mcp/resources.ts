/** A server's resources are reached through two more tools, so the gate, cards and `trust` apply to them too. */
import type { CallToolResult, Client, RequestOptions } from "@modelcontextprotocol/client";
import { oneLine } from "../../base/text.ts";
import type { Listed } from "./catalogue.ts";

const DESCRIPTION_CHARS = 200;

/** A tool of the server's own keeps its name. */
export function resourceTools(own: Listed[]): Listed[] {
  const free = (name: string): string => own.some((tool) => tool.name === name) ? free(`mcp_${name}`) : name;
  return [{
    name: free("list_resources"),
    description: "List the resources, such as documents and records, that this server can give.",
    inputSchema: { type: "object", properties: {} },
    resources: "list",
  }, {
    name: free("read_resource"),
    description: "Read one of this server's resources.",
    inputSchema: { type: "object", properties: { uri: { type: "string" } }, required: ["uri"] },
    resources: "read",
  }];
}

export async function listResources(client: Client, options: RequestOptions): Promise<CallToolResult> {
  const { resources } = await client.listResources(undefined, options);
  // Many servers that have resources do not know this request.
  const templates = await client.listResourceTemplates(undefined, options).then((it) => it.resourceTemplates, () => []);
  const lines = [...resources, ...templates.map((template) => ({ ...template, uri: template.uriTemplate }))]
    .map(({ uri, name, description }) =>
      `${uri}  ${oneLine(description ? `${name}: ${description}` : name, DESCRIPTION_CHARS)}`
    );
  return { content: [{ type: "text", text: lines.join("\n") || "It has no resources." }] };
}

export async function readResource(client: Client, uri: string, options: RequestOptions): Promise<CallToolResult> {
  const { contents } = await client.readResource({ uri }, options);
  return { content: contents.map((resource) => ({ type: "resource", resource })) };
}
