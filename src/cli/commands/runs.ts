import { STATUS_LOOKS } from "../../protocol/describe_entry.ts";
import { formatAge, formatUsd, oneLine } from "../../protocol/text.ts";
import { listRuns } from "../../service/queries.ts";
import type { Invocation } from "../invocation.ts";
import { toned } from "../output.ts";

export default async function runs(
  { terminal, flags, service }: Invocation<{ json?: boolean; limit?: number; search?: string }>,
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
      run.audit.verdict,
      formatUsd(run.cost_usd),
      toned("quiet", formatAge(Date.now() - Date.parse(run.created_at))),
      (run.parent ? `↳ ${run.parent.run}: ` : "") + oneLine(run.task, 60),
    ]),
  ], { rightAligned: [3] });
}
