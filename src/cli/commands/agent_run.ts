import { admitAgent, type Approver, talkTo } from "../../service/agents.ts";
import { jsonCaller, textCaller } from "../agent_callers.ts";
import { type CliCommand, type CliInvocation, EXIT, exitStatusOf } from "../command.ts";
import { usd } from "../flags.ts";
import { toned } from "../output.ts";
import { outcomeLines } from "../report.ts";
import { hosts, requestOf, type RunFlags } from "../run_flags.ts";
import { interruption, type Terminal } from "../terminal.ts";

type AgentRunFlags = RunFlags & { ref?: string; jsonIo?: boolean; yes?: boolean; verbose?: boolean };

export function defineAgentRun(group: CliCommand): void {
  group.subcommand("run", "approve an agent, and talk to it", "./my-agent --workspace notes").handle(runAgent)
    .argument("<agent>", "a folder, a git URL, or the id of an approved agent")
    .option("--ref <ref>", "the branch, tag or commit to fetch")
    .option("--workspace <dir>", "the folder that it may use (default: the current one)")
    .option("--json-io", "speak the agent's protocol on standard input and output")
    .option("-y, --yes", "approve its permissions, but no private host")
    .option("--allow-host <host[:port]>", "allow a private host that it declares (repeatable)", hosts)
    .option("--budget <usd>", "the most that the conversation may cost", usd)
    .option("--model <spec>", "answer its calls with this model, whichever it asks for")
    .option("--local-only", "pass none of its calls to a remote model")
    .choiceFlag("--sandbox <backend>", "what confines it", ["auto", "docker", "bubblewrap"])
    .option("--verbose", "show what it writes to standard error");
}

async function runAgent(invocation: CliInvocation<AgentRunFlags>): Promise<number> {
  const { terminal, flags, args: [given = ""] } = invocation;
  const { err } = terminal;
  const service = await invocation.service();
  const request = requestOf(invocation);
  using stop = interruption();

  const wanted = { given, ref: flags.ref, cwd: terminal.cwd };
  const agent = await admitAgent(service, wanted, request, approver(terminal, flags, stop.signal))
    .catch((error) => stop.signal.aborted ? undefined : Promise.reject(error));
  if (!agent) return terminal.attended || stop.signal.aborted ? EXIT.interrupted : EXIT.waiting;

  const access = agent.manifest.permissions.filesystem.workspace;
  const caller = flags.jsonIo ? jsonCaller(terminal) : textCaller(terminal, agent.id);
  const view = await talkTo(service, agent, caller, request, {
    // An agent gets what it has declared, so there is no card to answer.
    attended: false,
    signal: stop.signal,
    // The approval may have been given in another folder.
    onStart: ({ workspace }) => access !== "none" && err.line(toned("quiet", `Workspace (${access}): ${workspace}`)),
    onEntry: (entry) => entry.type === "notice" && err.line(toned("warning", entry.text)),
    onOutput: ({ source, text }) => flags.verbose && source === "stderr" && err.partial(text),
  });
  err.lines(outcomeLines(view));
  const failed = caller.end(view);
  return exitStatusOf(view) || (failed ? EXIT.failed : EXIT.done);
}

function approver(terminal: Terminal, { yes }: AgentRunFlags, signal: AbortSignal): Approver {
  const { err } = terminal;
  return {
    signal,
    onProgress: (text) => err.line(toned("quiet", text)),
    async ask({ why, lines }) {
      err.lines([toned("heading", why), ...lines.map((line) => `  ${line}`)]);
      if (yes) {
        err.line(toned("quiet", "approved (--yes)"));
        return "flag";
      }
      if (!terminal.attended) return void err.line("There is no terminal to ask on. To approve it, add --yes.");
      // Keys that were pressed while the agent was fetched must not count as an answer.
      await terminal.discardInput();
      if (await terminal.confirm("Run this agent?", signal)) return "person";
      err.line("The agent was not run.");
    },
  };
}
