import { createMcpHandler } from "@modelcontextprotocol/server";
import { isAbsolute } from "node:path";
import { InputError } from "../base/errors.ts";
import type { Daemon } from "../service/daemon.ts";
import { submitRun } from "../service/queue.ts";
import type { Service } from "../service/service.ts";
import { scratchWorkspace, withinRole } from "../service/users.ts";
import { createServer } from "./server.ts";

/** The same limit as for every route. The API has already checked it. */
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
