/** What a person is shown before a plan is pinned to a job. */
import { describePlan } from "../../protocol/describe_card.ts";
import { isToolNode, type PlanNode } from "../../protocol/plan.ts";
import { roundUsd } from "../../protocol/run_result.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { count, formatUsd } from "../../protocol/text.ts";
import { mostSlotsInAMonth, nextSlots } from "../../schedule/slots.ts";
import type { Job } from "../../store/jobs.ts";
import { checkArgs } from "../../tools/registry.ts";
import { whenOf } from "./access.ts";
import { type JobSummary, summaryOfJob } from "./views.ts";
import { describeJob } from "./words.ts";
import type { Service } from "../service.ts";

export interface Proposal {
  job: JobSummary;
  /** The dry run, which holds the plan, its grant and its budget. */
  view: RunView;
  /** The coming slots, as ISO instants. */
  slots: string[];
  maxMonthlyUsd: number;
  /** All of it in words: the plan, its grant, the schedule and the cost. */
  lines: string[];
}

const SHOWN_SLOTS = 3;
const MONTH_DAYS = 31;

export function proposalOf(service: Service, job: Job, view: RunView): Proposal {
  const [when, nowMs] = [whenOf(job), service.clock.now()];
  const summary = summaryOfJob(service, job);
  const slots = nextSlots(when, nowMs, SHOWN_SLOTS).map((ms) => new Date(ms).toISOString());
  const cost = monthlyCost(service, view, Math.max(1, mostSlotsInAMonth(when, nowMs)));
  const lines = [...describePlan(view), ...describeRisks(service, view), ...describeJob(summary, slots), cost.line];
  return { job: summary, view, slots, maxMonthlyUsd: roundUsd(cost.usd), lines };
}

function monthlyCost(service: Service, view: RunView, firings: number): { usd: number; line: string } {
  const { planned, request, budgetUsd = 0 } = view;
  const needsModel = request.verify || !nodesOf(view).every(isToolNode);
  if (!needsModel && planned?.origin !== "planner") return { usd: 0, line: "Cost: nothing, since it calls no model" };

  const caps = [service.settings.budget, service.userOf(view.user)?.budget ?? {}]
    .flatMap(({ per_day = Infinity, per_month = Infinity }) => [per_day * MONTH_DAYS, per_month]);
  const usd = Math.min(firings * budgetUsd, ...caps);
  const reckoning = `${count(firings, "firing")} of up to ${formatUsd(budgetUsd)}`;
  const capped = usd < firings * budgetUsd ? ", held down by your spending caps" : "";
  const usually = needsModel ? "" : ", and nothing unless a firing needs repair";
  return { usd, line: `Cost: at most ${formatUsd(usd)} a month (${reckoning}${capped})${usually}` };
}

/** Approving a job approves no high-risk call, so the user should know now which will wake them. */
function describeRisks({ tools }: Service, view: RunView): string[] {
  const allowed = view.request.allow ?? [];
  const asking = nodesOf(view).filter(isToolNode).filter((node) => {
    const tool = tools.get(node.tool);
    const checked = tool && checkArgs(tool, node.args);
    return !allowed.includes(node.tool) && (node.risk || checked && "args" in checked && tool.highRisk?.(checked.args));
  });
  return [
    ...allowed.length > 0 ? [`Allowed without asking: high-risk calls of ${allowed.join(", ")}`] : [],
    ...asking.map(({ id, tool }) => `Every firing will wait for approval at ${id}, unless you give --allow ${tool}`),
  ];
}

function nodesOf({ planned }: RunView): PlanNode[] {
  return planned?.plan.nodes ?? [];
}
