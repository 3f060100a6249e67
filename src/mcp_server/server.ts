/** agentcore as an MCP server. No tool here answers a card, and no argument adds to what a run is granted. */
import { type CallToolResult, McpServer, type ServerContext } from "@modelcontextprotocol/server";
import * as z from "zod";
import { messageOf } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import type { Args } from "../protocol/conversation.ts";
import type { Plan } from "../protocol/plan.ts";
import type { RunRequest } from "../protocol/request.ts";
import { resolveRun, viewRun } from "../service/history.ts";
import { cancelRun } from "../service/runs.ts";
import type { Service } from "../service/service.ts";
import { withinRole } from "../service/users.ts";
import { follow } from "./follow.ts";
import { callReply, runReply } from "./replies.ts";

export interface ServerOptions {
  /** Acts as the caller. */
  service: Service;
  /** What every run begins with: its folder, and the flags of whoever set the server up. */
  base: RunRequest;
  /** Returns the run's id once something will work on it. */
  submit(request: RunRequest): Promise<string>;
}

/** Not the tools of other MCP servers, which are outside the sandbox. */
const SERVED = [
  ...["shell", "run_code", "read_file", "list_files", "search_files", "write_file", "edit_file", "delete_file"],
  ...["http_fetch", "calculate", "convert_units", "regex_extract", "repair_json", "draft_email"],
];

const INSTRUCTIONS = "agentcore works in one folder, in a sandbox. Every task and tool call is a recorded run that " +
  "can be undone. A run that needs a host or a high-risk call waits for a person: pass on to them what its result says.";

const Run = z.string().describe("The run's id");
/** Most clients give up on a call after a minute. */
const Wait = z.number().min(0).max(3600).default(45).describe("Seconds to wait for the run to stop");

export async function createServer(host: ServerOptions): Promise<McpServer> {
  const server = new McpServer({ name: "agentcore", version: VERSION }, {
    instructions: INSTRUCTIONS,
    capabilities: { tools: { listChanged: false } },
  });
  addRunTools(server, host);
  const { ceiling } = await withinRole(host.service, host.base);
  for (const name of SERVED) if (ceiling?.tools?.includes(name) ?? true) addSandboxedTool(server, host, name);
  return server;
}

function addRunTools(server: McpServer, { service, base, submit }: ServerOptions): void {
  server.registerTool("run_task", {
    description: "Have the agent plan, do and audit a task. If it is still running at the end of the wait, follow it.",
    inputSchema: z.strictObject({
      task: z.string().regex(/\S/, "must not be empty"),
      mode: z.enum(["auto", "direct", "deep"]).optional().describe("direct works at once; deep writes a plan first"),
      read_only: z.boolean().optional(),
      wait: Wait,
    }),
  }, ({ task, mode = base.mode, read_only, wait }, context) =>
    redacted(service, async () => {
      const id = await submit({ ...base, task, mode, readOnly: base.readOnly || read_only, selfApproved: true });
      return runReply((await follow(service, id, { waitMs: wait * 1000 }, context)).view);
    }));

  server.registerTool("follow_run", {
    description: "Wait for a run to stop, and get what has happened in it.",
    inputSchema: z.strictObject({
      run: Run,
      after: z.int().min(0).default(0).describe("The cursor of an earlier reply, to get only what is new"),
      wait: Wait,
    }),
    annotations: { readOnlyHint: true },
  }, ({ run, after, wait }, context) =>
    redacted(service, async () => {
      const id = resolveRun(service, run);
      const { view, events, cursor } = await follow(service, id, { after, waitMs: wait * 1000 }, context);
      return runReply(view, { events, cursor });
    }));

  server.registerTool("get_result", {
    description: "Get a run's status, answer, changed files, audit and cost.",
    inputSchema: z.strictObject({ run: Run }),
    annotations: { readOnlyHint: true },
  }, ({ run }) => redacted(service, () => runReply(viewRun(service, resolveRun(service, run)))));

  server.registerTool("cancel_run", {
    description: "Stop a run.",
    inputSchema: z.strictObject({ run: Run }),
  }, ({ run }) => redacted(service, async () => runReply(await cancelRun(service, resolveRun(service, run)))));
}

function addSandboxedTool(server: McpServer, { service, base, submit }: ServerOptions, name: string): void {
  const { description, parameters, effect } = service.tools.get(name)!;
  const annotations = { readOnlyHint: effect === "none" || effect === "read", openWorldHint: effect === "network" };
  server.registerTool(
    name,
    { description, inputSchema: parameters, annotations },
    (args, context: ServerContext) =>
      redacted(service, async () => {
        const id = await submit({ ...base, plan: planOf(name, args as Args), selfApproved: true });
        const { view, lastCall } = await follow(service, id, { waitMs: Infinity }, context);
        // The client has given up, and never learnt the id by which it could stop the run.
        if (context.mcpReq.signal.aborted) await cancelRun(service, id);
        return callReply(view, lastCall);
      }),
  );
}

/** A fetch names its host, so that a person sees it on the plan's card. */
function planOf(tool: string, args: Args): Plan {
  const host = tool === "http_fetch" && URL.parse(String(args.url))?.host;
  const nodes = [{ id: tool, tool, args, needs: [], checks: [] }];
  return { goal: `${tool}, for an MCP client`, network: host ? [host] : [], nodes };
}

async function redacted(
  { redactor }: Service,
  reply: () => CallToolResult | Promise<CallToolResult>,
): Promise<CallToolResult> {
  try {
    return redactor.value(await reply());
  } catch (error) {
    return { content: [{ type: "text", text: redactor.text(messageOf(error)) }], isError: true };
  }
}
