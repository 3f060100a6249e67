import { InputError } from "../../base/errors.ts";
import { clip, formatDuration, formatUsd, oneLine } from "../../base/text.ts";
import { describeGrant } from "../../protocol/describe_card.ts";
import { STATUS_LOOKS } from "../../protocol/describe_entry.ts";
import { isToolNode } from "../../protocol/plan.ts";
import { resultOf, type RunSummary } from "../../protocol/run_result.ts";
import { type RunView, titleOf } from "../../protocol/run_view.ts";
import { familyOf, planFileText, resolveRun, type SubAgent, subAgentsOf, viewRun } from "../../service/history.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { type Output, toned } from "../output.ts";
import { outcomeLines } from "../report.ts";

export default function define(command: CliCommand): void {
  command.examples("show last --plan").handle(show).runArgument().jsonFlag()
    .option("--plan", "print its plan, in the form that `run --plan` reads");
}

async function show(invocation: CliInvocation<{ json?: boolean; plan?: boolean }>): Promise<void> {
  const { terminal: { out }, args: [reference = ""], flags } = invocation;
  const service = await invocation.service();
  const view = viewRun(service, resolveRun(service, reference));
  if (flags.plan) {
    if (!view.planned) throw new InputError(`Run ${view.id} has no plan.`);
    if (flags.json) return out.json(view.planned.plan);
    return out.verbatim(await planFileText(view.planned.plan));
  }

  const family = familyOf(service, view);
  const subAgents = subAgentsOf(service, view.id);
  const { recalled, request: { delegated } } = view;
  if (flags.json) {
    const forks = family.map(({ id, status, parent }) => ({ id, status, parent }));
    return out.json({ ...resultOf(view), family: forks, sub_agents: subAgents, recalled });
  }
  out.lines([
    toned("heading", clip(titleOf(view), 2000)),
    `Started: ${new Date(view.createdAt).toLocaleString("sv")}`,
    ...delegated ? [`A sub-agent of run ${delegated.ancestors[0]?.run}`] : [],
    ...describeGrant(view),
    "",
  ]);
  if (view.nodes.size > 0) printNodes(out, view);
  if (subAgents.length > 0) out.lines([toned("heading", "Sub-agents"), ...subAgentTree(subAgents), ""]);
  if (recalled.length > 0) {
    out.lines([
      toned("heading", "Recalled"),
      ...recalled.map(({ id, kind, text }) => `${id}  ${kind}: ${oneLine(text, 200)}`),
      "",
    ]);
  }
  if (family.length > 1) out.lines([toned("heading", "Forks"), ...forkTree(family, null, view.id), ""]);
  if (view.stop?.answer) out.lines([view.stop.answer, ""]);
  out.lines(outcomeLines(view));
}

function printNodes(out: Output, view: RunView): void {
  out.table(
    [...view.nodes].map(([id, { node, status, model, startedAt, finishedAt, costUsd, error, output }]) => [
      toned(STATUS_LOOKS[status].tone, `${STATUS_LOOKS[status].mark} ${id}`),
      status,
      isToolNode(node) ? node.tool : model ?? "model",
      startedAt !== undefined && finishedAt !== undefined ? formatDuration(finishedAt - startedAt) : "",
      costUsd > 0 ? formatUsd(costUsd) : "",
      toned("quiet", oneLine(error ?? output, 60)),
    ]),
    { rightAligned: [3, 4] },
  );
  out.line();
}

function subAgentTree(agents: SubAgent[], indent = ""): string[] {
  return agents.flatMap(({ id, status, cost_usd, task, sub_agents }) => [
    `${indent}${STATUS_LOOKS[status].mark} ${id} ${status}, ${formatUsd(cost_usd)}: ${oneLine(task, 80)}`,
    ...subAgentTree(sub_agents, `${indent}  `),
  ]);
}

function forkTree(family: RunSummary[], parent: string | null, current: string, indent = ""): string[] {
  return family.filter((run) => (run.parent?.run ?? null) === parent).flatMap((run) => [
    `${indent}${run.parent ? "↳ " : ""}${run.id} ${run.status}${run.parent ? `, from ${run.parent.node}` : ""}${
      run.id === current ? " (this one)" : ""
    }`,
    ...forkTree(family, run.id, current, `${indent}  `),
  ]);
}
