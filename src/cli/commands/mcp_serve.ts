import { resolve } from "node:path";
import { serveOnStdio } from "../../daemon/mcp/stdio.ts";
import { hasRole, scratchWorkspace, withinRole } from "../../service/roles.ts";
import { checkConsent } from "../../service/start.ts";
import { asUser } from "../../service/users.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import type { Invocation } from "../invocation.ts";
import { interruption } from "../terminal.ts";
import { requestOf, type RunFlags } from "./run.ts";

/** Nothing but the protocol may reach stdout. */
export default async function serve(invocation: Invocation<RunFlags & { user?: string }>): Promise<void> {
  const { terminal, flags } = invocation;
  const service = asUser(await invocation.service(), flags.user);
  const request = requestOf(invocation);
  await checkConsent(service, request);
  const usual = hasRole(service, "sudo") ? terminal.cwd : await scratchWorkspace(service, "mcp");
  const { root } = await openWorkspace(resolve(terminal.cwd, request.workspace ?? usual), service.settings);
  const base = await withinRole(service, { ...request, cwd: root, workspace: root });

  using stop = interruption();
  terminal.err.line(`Serving MCP on standard input and output, in ${root}`);
  await serveOnStdio(service, base, {
    signal: stop.signal,
    onError: (message) => terminal.err.line(service.redactor.text(message)),
  });
}
