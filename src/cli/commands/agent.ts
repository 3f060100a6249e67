import { resolve } from "node:path";
import { agentToolName } from "../../protocol/agent.ts";
import { agentStore, describeOrigin, writeStarter } from "../../service/agents.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { toned } from "../output.ts";
import { defineAgentRun } from "./agent_run.ts";

export default function define(command: CliCommand): void {
  command.subcommand("init", "make a new agent that works as it is", "my-agent --language typescript")
    .handle(init).jsonFlag().argument("<name>", "its name, which is also its folder")
    .choiceFlag("--language <name>", "its language", ["python", "typescript"], "python");
  defineAgentRun(command);
  command.subcommand("list", "list the approved agents", "--json").handle(list).jsonFlag();
  command.subcommand("remove", "forget an agent, and delete its state", "my-agent").handle(remove).jsonFlag()
    .argument("<id>").option("-y, --yes", "do not ask");
}

function init(invocation: CliInvocation<{ json?: boolean; language: "python" | "typescript" }>): void {
  const { terminal: { cwd }, args: [name = ""], flags, result } = invocation;
  const folder = resolve(cwd, name);
  const files = writeStarter(folder, flags.language);
  const written = files.map((file) => `  ${file}`);
  result({ folder, files }, [`Wrote ${folder}:`, ...written, `Try it with: agentcore agent run ${name}`]);
}

async function list({ terminal: { out, err }, flags, service }: CliInvocation): Promise<void> {
  const store = agentStore(await service());
  const agents = store.ids().map((id) => ({ id, agent: store.tryRead(id) }));
  if (flags.json) {
    return out.json(agents.map(({ id, agent }) => {
      if (!agent) return { id, damaged: true };
      const { manifest: { name, version, description, permissions }, origin, approval } = agent;
      const approved_at = new Date(approval.at).toISOString();
      return { id, name, version, description, tool: agentToolName(id), ...origin, permissions, approved_at };
    }));
  }
  if (agents.length === 0) return err.line("No agent has been approved. Make one with: agentcore agent init my-agent");
  out.table([
    ["AGENT", "WORKSPACE", "FROM"].map((title) => toned("quiet", title)),
    ...agents.map(({ id, agent }) =>
      agent
        ? [id, agent.manifest.permissions.filesystem.workspace, describeOrigin(agent.origin)]
        : [id, "", toned("bad", "damaged")]
    ),
  ]);
}

async function remove(invocation: CliInvocation<{ json?: boolean; yes?: boolean }>): Promise<number | void> {
  const { terminal, flags, result, args: [id = ""], service } = invocation;
  const store = agentStore(await service());
  const folder = store.folderOf(id);
  if (!flags.yes && !terminal.attended) {
    terminal.err.line(`This deletes the state of ${id}, in ${folder}, for good. To do so, add --yes.`);
    return EXIT.waiting;
  }
  if (!flags.yes && !await terminal.confirm(`Remove ${id}, and delete its state for good?`)) return EXIT.interrupted;
  store.remove(id);
  result({ removed: id }, `Removed ${id}.`);
}
