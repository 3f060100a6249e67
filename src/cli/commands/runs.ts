import { formatAge, formatUsd, oneLine } from "../../base/text.ts";
import { STATUS_LOOKS, VERDICT_WORDS } from "../../protocol/describe_entry.ts";
import { listRuns } from "../../service/history.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { positiveInteger } from "../flags.ts";
import { toned } from "../output.ts";

export default function define(command: CliCommand): void {
  command.examples("runs --limit 5").handle(runs).jsonFlag()
    .option("-n, --limit <n>", "how many (default: 20, or 1000 with --json)", positiveInteger)
    .option("--search <text>", "only those whose task or id has this text");
}

async function runs(
  { terminal, flags, service }: CliInvocation<{ json?: boolean; limit?: number; search?: string }>,
): Promise<void> {
  const found = listRuns(await service(), { limit: flags.limit ?? (flags.json ? 1000 : 20), search: flags.search });
  if (flags.json) return terminal.out.json(found);
  if (found.length === 0) {
    return terminal.err.line(flags.search ? "No run matches." : 'No runs yet. Try: agentcore run "task"');
  }
  terminal.out.table([
    ["RUN", "STATUS", "AUDIT", "COST", "WHEN", "TASK"].map((title) => toned("heading", title)),
    ...found.map((run) => [
      run.id,
      toned(STATUS_LOOKS[run.status].tone, run.undone ? "undone" : run.status),
      VERDICT_WORDS[run.audit.verdict],
      formatUsd(run.cost_usd),
      toned("quiet", formatAge(Date.now() - Date.parse(run.created_at))),
      (run.parent ? `↳ ${run.parent.run}: ` : "") + oneLine(run.task, 60),
    ]),
  ], { rightAligned: [3] });
}
