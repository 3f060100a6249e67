/** The Agent Client Protocol, by which an editor drives agentcore. A session is a chat, and each prompt is a run. */
import {
  agent,
  type AgentContext,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
  type Stream,
} from "@agentclientprotocol/sdk";
import { isAbsolute } from "node:path";
import { InputError, messageOf } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import type { RunRequest } from "../protocol/request.ts";
import { newChat } from "../service/chat.ts";
import { openWorkspace } from "../service/inputs.ts";
import type { Service } from "../service/service.ts";
import { EditorLink } from "./editor.ts";
import { EditorSession } from "./session.ts";

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;

export function serveEditorOnStdio(service: Service, base: RunRequest, stop: AbortSignal): Promise<void> {
  return serveEditor(service, base, ndJsonStream(Deno.stdout.writable, Deno.stdin.readable), stop);
}

/** Returns when the editor has gone or `stop` has aborted. Runs that were under way are left interrupted. */
export async function serveEditor(
  service: Service,
  base: RunRequest,
  stream: Stream,
  stop: AbortSignal,
): Promise<void> {
  const sessions = new Map<string, EditorSession>();
  const gone = new AbortController();

  async function open(
    id: string,
    { cwd, mcpServers }: { cwd: string; mcpServers: { name: string }[] },
    client: AgentContext,
  ): Promise<EditorSession> {
    if (!isAbsolute(cwd)) throw new InputError(`The session's folder must be an absolute path, which "${cwd}" is not.`);
    const { root } = await openWorkspace(cwd, service.settings);
    const unusedServers = mcpServers.map(({ name }) => name)
      .filter((name) => !Object.hasOwn(service.settings.mcp_servers, name));
    const request = { ...base, cwd: root, workspace: root };
    return new EditorSession(service, new EditorLink(client, id), { request, unusedServers, signal: gone.signal });
  }

  /** The SDK would answer "Internal error", and editors show only that. */
  function explained<Context, Result>(handler: (context: Context) => Promise<Result>): typeof handler {
    return (context) =>
      handler(context).catch((error) => {
        if (error instanceof RequestError) throw error;
        const code = error instanceof InputError ? INVALID_PARAMS : INTERNAL_ERROR;
        throw new RequestError(code, service.redactor.text(messageOf(error)));
      });
  }

  const connection = agent({ name: "agentcore" })
    .onRequest("initialize", () => ({
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: "agentcore", version: VERSION },
      agentCapabilities: { loadSession: true, promptCapabilities: { embeddedContext: true } },
      authMethods: [],
    }))
    .onRequest(
      "session/new",
      explained(async ({ params, client }) => {
        const sessionId = newChat();
        sessions.set(sessionId, await open(sessionId, params, client));
        return { sessionId };
      }),
    )
    .onRequest(
      "session/load",
      explained(async ({ params, client }) => {
        const { sessionId } = params;
        const session = sessions.get(sessionId) ?? await open(sessionId, params, client);
        if (!await session.showHistory() && !sessions.has(sessionId)) throw RequestError.resourceNotFound(sessionId);
        sessions.set(sessionId, session);
        return {};
      }),
    )
    .onRequest(
      "session/prompt",
      explained(async ({ params: { sessionId, prompt } }) => {
        const session = sessions.get(sessionId);
        if (!session) throw RequestError.sessionNotFound(sessionId);
        return { stopReason: await session.prompt(prompt) };
      }),
    )
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(stream);

  stop.addEventListener("abort", () => connection.close());
  if (stop.aborted) connection.close();
  await connection.closed.catch(() => {});
  gone.abort();
  await Promise.all([...sessions.values()].map((session) => session.idle()));
}
