/** What a person is shown before a plan is pinned to a job. */
import { count, formatUsd } from "../../base/text.ts";
import { describePlan, missingHostFlags } from "../../protocol/describe_card.ts";
import { isToolNode, type ToolNode } from "../../protocol/plan.ts";
import { roundUsd } from "../../protocol/run_result.ts";
import type { RunView } from "../../protocol/run_view.ts";
import type { Service } from "../../run/run.ts";
import { checkArgs } from "../../tools/spec.ts";
import type { Tool } from "../../tools/tool.ts";
import { findJob, whenOf } from "../access.ts";
import { describeJob, describeWork } from "../describe_job.ts";
import { folderOf } from "../folder.ts";
import { asPlanned } from "../job_runs/request.ts";
import { isDraft, type Job } from "../store.ts";
import { type JobSummary, summaryOfJob } from "../summaries.ts";
import { mostSlotsInAMonth, nextSlots } from "../when/slots.ts";

export interface Proposal {
  /** What `acceptJob` is given. */
  id: string;
  /** The job as it would be. */
  job: JobSummary;
  /** The dry run, which holds the plan, its grant and its budget. A reminder has none. */
  view?: RunView;
  /** The coming slots, as ISO instants. */
  slots: string[];
  maxMonthlyUsd: number;
  /** The text to show: the plan, its grant, the schedule and the cost. */
  lines: string[];
}

const SHOWN_SLOTS = 3;
const MONTH_DAYS = 31;
const FREE = { usd: 0, line: "Cost: nothing, since it calls no model" };

/** Undefined if nothing waits for approval. */
export function proposalId(job: Job): string | undefined {
  return job.proposedRun ?? job.change?.id ?? (isDraft(job) ? job.id : undefined);
}

export function proposalOf(service: Service, stored: Job, view?: RunView): Proposal {
  const { terms, isNewWork } = stored.change ?? {};
  const replaced = { ...terms?.when && { atMs: undefined }, ...isNewWork && { privateHosts: undefined } };
  return { ...termsOfJob(service, { ...stored, ...replaced, ...terms }, view), id: proposalId(stored) ?? "" };
}

/** The terms of a job as it is now. */
export async function showJob(service: Service, reference: string): Promise<Omit<Proposal, "id">> {
  const job = findJob(service, reference, { drafts: true });
  const run = job.pinnedRun ?? job.proposedRun;
  if (!run) return termsOfJob(service, job);
  const workspace = folderOf(service, job);
  const view = asPlanned(await service.store.journal.read(run));
  return termsOfJob(service, job, { ...view, workspace, request: { ...view.request, workspace } });
}

function termsOfJob(service: Service, job: Job, view?: RunView): Omit<Proposal, "id"> {
  const [when, nowMs] = [whenOf(job), service.clock.now()];
  const summary = summaryOfJob(service, job);
  const slots = nextSlots(when, nowMs, SHOWN_SLOTS).map((ms) => new Date(ms).toISOString());
  const cost = view ? monthlyCost(service, view, Math.max(1, mostSlotsInAMonth(when, nowMs))) : FREE;
  const work = view ? [...describeJobPlan(job, view), ...describeRisks(service, view)] : [describeWork(summary)];
  const lines = [...work, ...describeJob(summary, when.kind === "once" ? [] : slots), cost.line];
  return { job: summary, view, slots, maxMonthlyUsd: roundUsd(cost.usd), lines };
}

/** A job run shows no card for a host, so the plan's words must not promise one. */
function describeJobPlan({ privateHosts = [] }: Job, view: RunView): string[] {
  const admitting = (hosts: string[]): RunView => {
    return { ...view, request: { ...view.request, allowHost: [...view.request.allowHost ?? [], ...hosts] } };
  };
  const flags = missingHostFlags(admitting(privateHosts));
  return [
    ...describePlan(admitting(view.planned?.privateHosts ?? [])),
    ...privateHosts.length > 0 ? [`It may reach your own machine or network: ${privateHosts.join(", ")}`] : [],
    ...flags ? [`Job runs cannot reach a private address without allow_hosts in config.yaml, or${flags}`] : [],
  ];
}

function monthlyCost(service: Service, view: RunView, jobRuns: number): { usd: number; line: string } {
  const { planned, request, budgetUsd = 0 } = view;
  const needsModel = request.verify || planned?.plan.nodes.some((node) => !isToolNode(node));
  const mayBeRepaired = planned?.origin === "planner";
  if (!needsModel && !mayBeRepaired) return FREE;

  const caps = [service.settings.budget, service.userOf(view.user)?.budget ?? {}]
    .flatMap(({ per_day = Infinity, per_month = Infinity }) => [per_day * MONTH_DAYS, per_month]);
  const usd = Math.min(jobRuns * budgetUsd, ...caps);
  const calculation = `${count(jobRuns, "job run")} of up to ${formatUsd(budgetUsd)}`;
  const capped = usd < jobRuns * budgetUsd ? ", held down by your spending caps" : "";
  const usually = needsModel ? "" : ", and nothing unless a job run needs repair";
  return { usd, line: `Cost: at most ${formatUsd(usd)} a month (${calculation}${capped})${usually}` };
}

/** Approving a job does not approve its high-risk calls, so the user is told now which ones will ask. */
function describeRisks({ tools }: Service, view: RunView): string[] {
  const allowed = view.request.allow ?? [];
  const asking = (view.planned?.plan.nodes ?? []).filter(isToolNode)
    .filter((node) => isHighRisk(node, tools.get(node.tool)) && !allowed.includes(node.tool));
  return [
    ...allowed.length > 0 ? [`Allowed without asking: high-risk calls of ${allowed.join(", ")}`] : [],
    ...asking.map(({ id, tool }) => `Every job run will wait for approval at ${id}, unless you give --allow ${tool}`),
  ];
}

function isHighRisk(node: ToolNode, tool: Tool | undefined): boolean {
  if (node.risk) return true;
  if (!tool) return false;
  const checked = checkArgs(tool, node.args);
  return "args" in checked && Boolean(tool.highRisk?.(checked.args));
}
