import { createMcpHandler } from "@modelcontextprotocol/server";
import { isAbsolute } from "node:path";
import { InputError } from "../../protocol/errors.ts";
import { submitRun } from "../../service/queue.ts";
import { scratchWorkspace, withinRole } from "../../service/roles.ts";
import type { Service } from "../../service/service.ts";
import type { Daemon } from "../part.ts";
import { createServer } from "./server.ts";

/** The limit of every route, which has been checked by now. */
const MAX_BODY_BYTES = 10 * 1024 * 1024;

/** Answers one request to /mcp. `service` acts as the caller, whose token, Host and Origin have been checked. */
export async function handleMcp(request: Request, service: Service, daemon: Daemon): Promise<Response> {
  // The address is set by the person who configures the client, and is out of its model's reach.
  const workspace = new URL(request.url).searchParams.get("workspace") ?? await scratchWorkspace(service, "mcp");
  if (!isAbsolute(workspace)) throw new InputError("workspace must be an absolute path.");
  const base = { cwd: workspace, workspace };
  await withinRole(service, base);

  const { fetch } = createMcpHandler(() => createServer({ service, base, submit: (run) => submitRun(service, run) }), {
    maxRequestBodySize: MAX_BODY_BYTES,
    onerror: ({ message }) => daemon.log("warning", "MCP request refused", { user: service.user.id, error: message }),
  });
  return await fetch(request);
}
