import { resolve } from "node:path";
import { openWorkspace } from "../../service/inputs.ts";
import { checkAllowed } from "../../service/runs.ts";
import { asUser, hasRole, scratchWorkspace, withinRole } from "../../service/users.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { addRunFlags, requestOf, type RunFlags } from "../run_flags.ts";
import { interruption } from "../terminal.ts";

/** Flags of `run` that mean nothing where a client asks for the runs and reads their results. */
const NOT_FOR_SERVING = ["--json", "--events", "--plain", "--file", "--project", "--dry-run"];

export function defineMcpServe(group: CliCommand): void {
  const command = group
    .subcommand("serve", "be an MCP server on standard input and output", "--workspace ~/notes --budget 0.50")
    .handle(serve).option("--user <id>", "give the client this user's role (default: the owner's)");
  addRunFlags(command);
  Object.assign(command, { options: command.options.filter(({ long = "" }) => !NOT_FOR_SERVING.includes(long)) });
}

/** Nothing but the protocol may reach stdout. */
async function serve(invocation: CliInvocation<RunFlags & { user?: string }>): Promise<void> {
  const { terminal, flags } = invocation;
  const service = asUser(await invocation.service(), flags.user);
  const request = requestOf(invocation);
  await checkAllowed(service, request);
  const usual = hasRole(service, "sudo") ? terminal.cwd : await scratchWorkspace(service, "mcp");
  const { root } = await openWorkspace(resolve(terminal.cwd, request.workspace ?? usual), service.settings);
  const base = await withinRole(service, { ...request, cwd: root, workspace: root });

  // The other subcommands of `mcp` do not need the large MCP library.
  const { serveOnStdio } = await import("../../mcp_server/stdio.ts");
  using stop = interruption();
  terminal.err.line(`Serving MCP on standard input and output, in ${root}`);
  await serveOnStdio(service, base, {
    signal: stop.signal,
    onError: (message) => terminal.err.line(service.redactor.text(message)),
  });
}
