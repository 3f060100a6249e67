/** A run's connection to one server. Each time it is made, the catalogue is brought up to date. */
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { Buffer } from "node:buffer";
import type { Settings } from "../../config/settings.ts";
import type { Args } from "../../protocol/conversation.ts";
import { messageOf, ToolError } from "../../protocol/errors.ts";
import type { ToolContext } from "../tool.ts";
import { type Catalogue, readCatalogue, writeCatalogue } from "./catalogue.ts";
import { connect, type Connection, type ConnectOptions, explainFailure, isTimeout, withStderr } from "./connect.ts";
import type { Server } from "./server.ts";

export class Session implements AsyncDisposable {
  #opening?: Promise<Connection>;

  constructor(private readonly server: Server, private readonly settings: Settings) {}

  async call(name: string, args: Args, { signal, timeoutMs }: ToolContext): Promise<string> {
    const { client, program } = await this.#connection(signal);
    let result: CallToolResult;
    try {
      result = await client.callTool({ name, arguments: args }, { signal, timeout: timeoutMs });
    } catch (error) {
      const late = isTimeout(error) && `it did not answer within ${Math.round(timeoutMs) / 1000} s`;
      const reason = withStderr(program?.ending ?? (late || explainFailure(error)), program);
      throw new ToolError(`Cannot call ${name} on the MCP server ${this.server.name}: ${reason}`);
    }
    if (!result.isError) return textOf(result);
    const denials = program?.stderr.match(/^sandbox: .*/gm) ?? [];
    throw new ToolError([textOf(result) || `${name} failed, and did not say why.`, ...new Set(denials)].join("\n"));
  }

  /** A server that died is started again. One that never started is not, or each call would wait for it. */
  async #connection(signal: AbortSignal): Promise<Connection> {
    const opening = this.#opening ??= this.#open(signal);
    const connection = await opening;
    if (!connection.program?.ending) return connection;
    if (this.#opening === opening) this.#opening = this.#open(signal);
    return await this.#opening;
  }

  #open(signal: AbortSignal): Promise<Connection> {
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
    return catalogueOf(connection);
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return afterFailure(server, settings, error);
  }
}

async function connectAndList(server: Server, settings: Settings, options: ConnectOptions = {}): Promise<Connection> {
  let connection: Connection | undefined;
  try {
    connection = await connect(server, settings, options);
    writeCatalogue(server, settings, catalogueOf(connection));
    return connection;
  } catch (error) {
    await connection?.close();
    if (error instanceof ToolError) writeCatalogue(server, settings, afterFailure(server, settings, error));
    throw error;
  }
}

function catalogueOf({ tools, client }: Connection): Catalogue {
  return { tools, protocol: client.getNegotiatedProtocolVersion() };
}

function afterFailure(server: Server, settings: Settings, error: ToolError): Catalogue {
  return { tools: readCatalogue(server, settings)?.tools ?? [], error: messageOf(error) };
}

function textOf({ content = [], structuredContent }: CallToolResult): string {
  const text = content.map(describeBlock).join("\n");
  return text || (structuredContent === undefined ? "" : JSON.stringify(structuredContent));
}

/** A tool's output is text, so what is not is only named. */
function describeBlock(block: ContentBlock): string {
  const omitted = (what: string, base64: string): string => `[${what}, ${Buffer.byteLength(base64, "base64")} bytes]`;
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return omitted(block.mimeType, block.data);
    case "resource_link":
      return `${block.name}: ${block.uri}`;
    case "resource":
      return "text" in block.resource ? block.resource.text : omitted(block.resource.uri, block.resource.blob);
  }
}
