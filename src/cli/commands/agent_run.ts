import { admitAgent, type Approver, talkTo } from "../../service/agents.ts";
import { jsonCaller, textCaller } from "../agent_callers.ts";
import { EXIT, exitStatusOf, type Invocation } from "../invocation.ts";
import { toned } from "../output.ts";
import { outcomeLines } from "../report.ts";
import { interruption, type Terminal } from "../terminal.ts";
import { requestOf, type RunFlags } from "./run.ts";

type Flags = RunFlags & { ref?: string; jsonIo?: boolean; yes?: boolean; verbose?: boolean };

export default async function runAgent(invocation: Invocation<Flags>): Promise<number> {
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

function approver(terminal: Terminal, { yes }: Flags, signal: AbortSignal): Approver {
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
      // Keys that were pressed while the agent was fetched are no answer.
      await terminal.discardInput();
      if (await terminal.confirm("Run this agent?", signal)) return "person";
      err.line("The agent was not run.");
    },
  };
}
