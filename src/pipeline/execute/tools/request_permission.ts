/** A model asks for git or for hosts in the middle of a run. Only a person, or a flag of theirs, widens the grant. */
import * as z from "zod";
import { isPrivateHost, parseHostPattern } from "../../../../sandbox/egress/hosts.ts";
import { DeniedError, ToolError } from "../../../base/errors.ts";
import type { ToolResult } from "../../../protocol/events.ts";
import { keys } from "../../../protocol/keys.ts";
import { ask } from "../../../run/approvals.ts";
import { hostsWithin } from "../../../run/grant.ts";
import type { Run } from "../../../run/run.ts";
import { defineRunTool } from "../../../run/run_tool.ts";
import { standingHosts } from "../../../run/standing_hosts.ts";
import { processTool } from "../../../tools/shell/background.ts";

const MAX_HOSTS = 20;
/** The sandbox's proxy takes a local port where nothing listens to be the user's own, and refuses it. */
const LOCAL_REFUSAL = /--allow-host (localhost|127\.[\d.]+|\[::1\]):/;
const NOT_LISTENING = "Nothing in the sandbox listens on that port. If you started the server, read its output or " +
  "wait for it (curl -f fails until then). For a server of the user's, call request_permission with the hosts.";

export const requestPermission = defineRunTool({
  name: "request_permission",
  description: "Ask to write .git (as a commit does), or to reach hosts.",
  parameters: z.strictObject({
    reason: z.string(),
    git: z.enum(["write"]).optional(),
    hosts: z.array(z.string()).max(MAX_HOSTS).optional(),
  }),
  effect: "none",
  steersWork: true,
  async run({ reason, git: wantsGit, hosts: wanted = [] }, { run, call, sandbox }): Promise<string> {
    checkRequest(run, wantsGit !== undefined, wanted);
    const git = wantsGit !== undefined && !run.planned.grant.git;
    const hosts = wanted.filter((host) => !isGranted(run, host));
    if (!git && hosts.length === 0) return "You have that permission already.";

    const card = { kind: "permission", reason, git, hosts, privateHosts: hosts.filter(isPrivateHost) } as const;
    const approval = { id: keys.toolApproval(call.key), node: call.node, card };
    const { decision, card: approved } = await ask(run.steps, approval, flagFor(run, git, hosts));
    if (decision === "skip") {
      throw new DeniedError("The user refused. Do what you can without it, and say what is left.");
    }

    const widening = { git: approved.git, hosts: approved.hosts, privateHosts: approved.privateHosts };
    await run.steps.record(keys.widening(call.key), { type: "grant.widened", ...widening });
    if (approved.git) (await sandbox()).allowGit(true);
    return "Granted, for the rest of this run.";
  },
});

/** The sandbox's refusals name the flag or the field that would allow the call. A model has neither. */
export function howToAsk(tools: string[], { error, notes = [] }: ToolResult): string | undefined {
  if (!tools.includes(requestPermission.name)) return undefined;
  const refusal = [error, ...notes].join("\n");
  if (refusal.includes("git: write")) return 'To ask for that, call request_permission with git: "write".';
  if (LOCAL_REFUSAL.test(refusal) && tools.includes(processTool.name)) return NOT_LISTENING;
  return refusal.includes("--allow-host") ? "To ask for that, call request_permission with the hosts." : undefined;
}

/** Nobody is asked for what the run's flags, its project or the user's role rule out. */
function checkRequest(run: Run, git: boolean, hosts: string[]): void {
  const { ceiling = {} } = run.options;
  if (!git && hosts.length === 0) throw new ToolError('Say what you need: git: "write", or hosts.');
  if (git && (!run.planned.grant.write || ceiling.git === false)) {
    throw new DeniedError("This run cannot be allowed to write .git.");
  }
  for (const host of hosts) {
    if (!parseHostPattern(host)) {
      throw new ToolError(`"${host}" is not a host. Give one with no scheme or path, such as example.com.`);
    }
    const isAllowable = covers(run.project()?.network, host) && covers(ceiling.hosts, host);
    if (!isAllowable && !covers(allowedHosts(run), host)) {
      throw new DeniedError(`This run cannot be allowed to reach ${host}.`);
    }
  }
}

function isGranted({ planned, view }: Run, host: string): boolean {
  return covers(isPrivateHost(host) ? view.privateHosts : planned.grant.hosts, host);
}

/** The flag that has answered the whole request in advance, if one has. */
function flagFor(run: Run, git: boolean, hosts: string[]): string | undefined {
  if (!hosts.every((host) => covers(allowedHosts(run), host))) return undefined;
  return !git ? "--allow-host" : run.policy.approvesGit ? "--yes" : undefined;
}

function allowedHosts(run: Run): string[] {
  return [...run.options.allowHost ?? [], ...standingHosts(run, run.planned.grant.hosts)];
}

function covers(patterns: string[] | undefined, host: string): boolean {
  return hostsWithin([host], patterns).includes(host);
}
