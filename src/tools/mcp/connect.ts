/** Opens a connection in the newest revision of the protocol that the server speaks. */
import {
  InsufficientScopeError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { join } from "node:path";
import { variablesOf, withVariables } from "../../config/mcp_servers.ts";
import type { Settings } from "../../config/settings.ts";
import { messageOf, ToolError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";
import type { Listed } from "./catalogue.ts";
import { TolerantClient } from "./client.ts";
import { resourceTools } from "./resources.ts";
import { howToLogIn, LoginError, noteChallenge, tokensFor } from "./tokens.ts";
import { runServer } from "./program.ts";
import { hasOwnToken, type Server } from "./server.ts";
import { StdioTransport } from "./stdio.ts";

export interface McpConnection {
  client: TolerantClient;
  tools: Listed[];
  /** Absent for a server at a URL. */
  program?: StdioTransport;
  close(): Promise<void>;
}

export interface ConnectOptions {
  signal?: AbortSignal;
  /** The revision that it spoke the last time. Asking an older program again can cost a time-out or a restart. */
  protocol?: string;
}

const START_TIMEOUT_SECONDS = 20;
const FIRST_STATELESS_REVISION = "2026-07-28";
const GOODBYE_MS = 1000;
const SHOWN_STDERR_LINES = 20;
/** The SDK would log to the console, and stdout may be carrying a result or a protocol. */
export const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** Throws `ToolError`, with the end of what the server wrote to stderr. */
export async function connect(
  server: Server,
  settings: Settings,
  { signal, protocol }: ConnectOptions,
): Promise<McpConnection> {
  const fail = (reason: string): ToolError =>
    new ToolError(`Cannot ${server.url ? "reach" : "start"} the MCP server ${server.name}: ${reason}`);
  const unset = variablesOf(server).find(({ name, required }) => required && !Object.hasOwn(settings.env, name));
  if (unset) throw fail(`it needs the variable ${unset.name}. Set it in ${join(settings.home, ".env")}.`);

  const filled = { ...server, ...withVariables(server, settings.env) };
  const timeout = 1000 * (server.start_timeout ?? START_TIMEOUT_SECONDS);
  const deadline = AbortSignal.timeout(Math.ceil(timeout));
  const stop = AbortSignal.any([deadline, ...signal ? [signal] : []]);

  for (let probe = !server.command || !protocol || protocol >= FIRST_STATELESS_REVISION;; probe = false) {
    const connection = prepare(filled, settings, probe && { timeoutMs: server.url ? timeout : timeout / 4 });
    const { client, program, transport, close } = connection;
    const abandon = (): void => void close();
    stop.addEventListener("abort", abandon);
    try {
      stop.throwIfAborted();
      await client.connect(transport, { timeout, signal: stop });
      const listed = (await client.listTools(undefined, { timeout, signal: stop })).tools;
      const own = [...new Map(listed.map((tool) => [tool.name, tool])).values()];
      return { ...connection, tools: [...own, ...client.getServerCapabilities()?.resources ? resourceTools(own) : []] };
    } catch (error) {
      await close();
      signal?.throwIfAborted();
      // Some older programs exit at a request that they do not know.
      if (probe && program?.ending?.startsWith("it exited") && !deadline.aborted) continue;
      const late = deadline.aborted && `it did not answer within ${timeout / 1000} s (its setting start_timeout)`;
      throw fail(withStderr(program?.ending ?? (late || await explainRefusal(error, server, settings)), program));
    } finally {
      stop.removeEventListener("abort", abandon);
    }
  }
}

function prepare(
  server: Server,
  settings: Settings,
  probe: { timeoutMs: number } | false,
): Omit<McpConnection, "tools"> & { transport: StdioTransport | StreamableHTTPClientTransport } {
  const client = new TolerantClient({ name: "agentcore", version: VERSION }, {
    versionNegotiation: probe ? { mode: "auto", probe } : { mode: "legacy" },
    logger: SILENT,
  });
  if (!server.url) {
    const program = new StdioTransport((pipes) => runServer(server, settings, pipes));
    return { client, program, transport: program, close: () => program.close() };
  }
  const transport = new StreamableHTTPClientTransport(new URL(server.url), {
    requestInit: { headers: server.headers },
    authProvider: tokensFor(server, settings.home),
  });
  async function close(): Promise<void> {
    const timer = setTimeout(() => transport.close(), GOODBYE_MS);
    await transport.terminateSession().catch(() => {});
    clearTimeout(timer);
    await transport.close();
  }
  return { client, transport, close };
}

export function isTimeout(error: unknown): boolean {
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

/** Whether the server turned the request away at its door, so that nothing was done. */
export function isRefusal(error: unknown): boolean {
  const cause = rootCause(error);
  return cause instanceof LoginError || cause instanceof InsufficientScopeError ||
    cause instanceof SdkHttpError && [401, 403].includes(cause.data.status);
}

/** Like `explainFailure`, but it also says what to do if the server does not let us in. */
export async function explainRefusal(error: unknown, server: Server, { home }: Settings): Promise<string> {
  const cause = rootCause(error);
  if (!isRefusal(cause) || cause instanceof LoginError) return explainFailure(cause);
  const lacksScope = cause instanceof InsufficientScopeError;
  const status = cause instanceof SdkHttpError ? cause.data.status : 403;
  if (hasOwnToken(server)) return `it answered with HTTP status ${status}. Check the token in its headers`;
  if (!lacksScope) {
    return `it answered with HTTP status ${status}. ${howToLogIn(server)}, or give it a token in its headers`;
  }
  await noteChallenge(server, home, { scope: cause.requiredScope, resourceMetadataUrl: cause.resourceMetadataUrl });
  return `it needs a login that allows more (${oneLine(cause.requiredScope ?? "", 200)}). ${howToLogIn(server)}`;
}

/** A failed `fetch` says why only in its cause. */
function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}

export function explainFailure(failure: unknown): string {
  const error = rootCause(failure);
  if (error instanceof SdkHttpError) {
    const { status } = error.data;
    const hint = status === 404 || status === 405
      ? ". Check that the URL is its Streamable HTTP endpoint, which often ends in /mcp"
      : "";
    return `it answered with HTTP status ${status}${hint}`;
  }
  if (error instanceof SdkError && error.code === SdkErrorCode.CapabilityNotSupported) {
    return "it asked the user or a model a question, which agentcore does not pass on";
  }
  return oneLine(messageOf(error), 1000).replace(/\.$/, "");
}

export function withStderr(reason: string, program: StdioTransport | undefined): string {
  const lines = program?.stderr.trim().split("\n").filter(Boolean).slice(-SHOWN_STDERR_LINES) ?? [];
  return lines.length > 0 ? `${reason}. Its stderr:\n${lines.map((line) => `  ${line}`).join("\n")}` : `${reason}.`;
}
