import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { join } from "node:path";
import { LAUNCHER } from "../agentcore.ts";
import { testNeeding } from "../needs.ts";

/** The folder that install.sh prints. */
export const PEERS = Deno.env.get("AGENTCORE_TEST_MCP");
export const testWithPeers = testNeeding("AGENTCORE_TEST_MCP", PEERS !== undefined);
export const peerPath = (path) => join(PEERS, "node_modules/@modelcontextprotocol", path);

export const TEST_SERVER = join(import.meta.dirname, "server.ts");
export const RUN_TEST_SERVER = [Deno.execPath(), "run", "-A", "--no-config", "--no-lock", TEST_SERVER];

/** The settings of server.ts. */
export function testServer(env = {}, rest = {}) {
  const [command, ...args] = RUN_TEST_SERVER;
  return { command, args, env, ...rest };
}

/** The files of a home folder with these servers. */
export const withServers = (mcp_servers) => ({ "config.yaml": JSON.stringify({ mcp_servers }) });

async function connected(transport, mode) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  async function call(name, args = {}, options) {
    const result = await client.callTool({ name, arguments: args }, options);
    return { ...result, text: result.content.map((block) => block.text).join("\n"), run: result.structuredContent };
  }
  return { client, errors, call, [Symbol.asyncDispose]: () => client.close() };
}

/** A client of `agentcore mcp serve`. */
export function stdioClient(site, flags = [], mode = "legacy") {
  const options = { command: LAUNCHER, args: ["mcp", "serve", ...flags], cwd: site.workspace.path };
  return connected(new StdioClientTransport({ ...options, env: site.environment, stderr: "ignore" }), mode);
}

export function httpClient(url, token, mode = "auto") {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connected(new StreamableHTTPClientTransport(new URL(url), { requestInit }), mode);
}
