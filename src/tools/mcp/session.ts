/** A run's connection to one server. Each time it is made, the catalogue is brought up to date. */
import type { CallToolResult } from "@modelcontextprotocol/client";
import { CutShortError, ToolError } from "../../base/errors.ts";
import type { Settings } from "../../config/settings.ts";
import type { Args } from "../../protocol/conversation.ts";
import { type Catalogue, type Listed, readCatalogue, writeCatalogue } from "./catalogue.ts";
import {
  connect,
  type ConnectOptions,
  explainRefusal,
  isRefusal,
  isTimeout,
  type McpConnection,
  withStderr,
} from "./connect.ts";
import { type ShowPicture, textOf } from "./content.ts";
import { listResources, readResource } from "./resources.ts";
import type { Server } from "./server.ts";

export class Session implements AsyncDisposable {
  #opening?: Promise<McpConnection>;

  constructor(private readonly server: Server, private readonly settings: Settings) {}

  async call(
    name: string,
    args: Args,
    { signal, timeoutMs, show }: { signal: AbortSignal; timeoutMs: number; show?: ShowPicture },
  ): Promise<string> {
    const { server, settings } = this;
    const { client, program, tools } = await this.#connection(signal);
    const resources = tools.find((tool) => tool.name === name)?.resources;
    const options = { signal, timeout: timeoutMs };
    let result: CallToolResult;
    try {
      if (resources === "list") result = await listResources(client, options);
      else if (resources === "read") result = await readResource(client, String(args.uri), options);
      else result = await client.callTool({ name, arguments: args }, options);
    } catch (error) {
      const late = isTimeout(error) && `it did not answer within ${Math.round(timeoutMs) / 1000} s`;
      const reason = withStderr(program?.ending ?? (late || await explainRefusal(error, server, settings)), program);
      // Only a tool that the server may have begun can be half done.
      const Failure = resources || isRefusal(error) ? ToolError : CutShortError;
      throw new Failure(`Cannot call ${name} on the MCP server ${server.name}: ${reason}`);
    }
    const text = await textOf(result, show);
    if (!result.isError) return text;
    const denials = program?.stderr.match(/^sandbox: .*/gm) ?? [];
    throw new ToolError([text || `${name} failed, and did not say why.`, ...new Set(denials)].join("\n"));
  }

  async tools(signal: AbortSignal): Promise<Listed[]> {
    return (await this.#connection(signal)).tools;
  }

  /** A server that died is started again. One that never started is not, or each call would wait for it. */
  async #connection(signal: AbortSignal): Promise<McpConnection> {
    const opening = this.#opening ??= this.#open(signal);
    const connection = await opening;
    if (!connection.program?.ending) return connection;
    if (this.#opening === opening) this.#opening = this.#open(signal);
    return await this.#opening;
  }

  #open(signal: AbortSignal): Promise<McpConnection> {
    const { server, settings } = this;
    return connectAndList(server, settings, { signal, protocol: readCatalogue(server, settings)?.protocol });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#opening?.then((connection) => connection.close(), () => {});
  }
}

/** Asks the server for its tools. A failure is part of the answer. */
export async function refreshCatalogue(server: Server, settings: Settings): Promise<Catalogue> {
  try {
    const connection = await connectAndList(server, settings);
    await connection.close();
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
  }
  return readCatalogue(server, settings) ?? { tools: [] };
}

async function connectAndList(
  server: Server,
  settings: Settings,
  options: ConnectOptions = {},
): Promise<McpConnection> {
  let connection: McpConnection | undefined;
  try {
    connection = await connect(server, settings, options);
    writeCatalogue(server, settings, {
      tools: connection.tools,
      leftOut: [...connection.client.leftOut],
      protocol: connection.client.getNegotiatedProtocolVersion(),
    });
    return connection;
  } catch (error) {
    await connection?.close();
    const tools = readCatalogue(server, settings)?.tools ?? [];
    if (error instanceof ToolError) writeCatalogue(server, settings, { tools, error: error.message });
    throw error;
  }
}
