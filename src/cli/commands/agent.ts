import { resolve } from "node:path";
import { describeOrigin } from "../../agents/describe.ts";
import type { Entry } from "../../agents/manifest.ts";
import { writeStarter } from "../../agents/starter/starter.ts";
import { agentToolName } from "../../protocol/agent.ts";
import { agentStore } from "../../service/agents.ts";
import { EXIT, type Invocation } from "../invocation.ts";
import { toned } from "../output.ts";

export function init(invocation: Invocation<{ json?: boolean; language: Entry["language"] }>): void {
  const { terminal: { out, cwd }, args: [name = ""], flags } = invocation;
  const folder = resolve(cwd, name);
  const files = writeStarter(folder, flags.language);
  if (flags.json) return out.json({ folder, files });
  out.lines([`Wrote ${folder}:`, ...files.map((file) => `  ${file}`), `Try it with: agentcore agent run ${name}`]);
}

export async function list({ terminal: { out, err }, flags, service }: Invocation): Promise<void> {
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

export async function remove(invocation: Invocation<{ json?: boolean; yes?: boolean }>): Promise<number | void> {
  const { terminal, flags, args: [id = ""], service } = invocation;
  const store = agentStore(await service());
  const folder = store.folderOf(id);
  if (!flags.yes && !terminal.attended) {
    terminal.err.line(`This deletes the state of ${id}, in ${folder}, for good. To do so, add --yes.`);
    return EXIT.waiting;
  }
  if (!flags.yes && !await terminal.confirm(`Remove ${id}, and delete its state for good?`)) return EXIT.interrupted;
  store.remove(id);
  if (flags.json) terminal.out.json({ removed: id });
  else terminal.out.line(`Removed ${id}.`);
}
