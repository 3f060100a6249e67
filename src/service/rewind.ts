/** Forks a run at a node. The fork is a new run whose journal begins with a copy of what it keeps. */
import { filesAskedFor } from "../pipeline/audit/claims.ts";
import { nodeEndKey } from "../pipeline/execute.ts";
import type { Planned } from "../pipeline/execution.ts";
import { referencesIn } from "../pipeline/graph.ts";
import { stageKey } from "../pipeline/pipeline.ts";
import { completePlan } from "../pipeline/plan/plan.ts";
import { Run } from "../pipeline/run.ts";
import { type RecordedSpan, spansIn } from "../pipeline/spans.ts";
import { answerKey, editArgs, planApprovalId, writeApprovalId } from "../protocol/approval.ts";
import type { Args } from "../protocol/conversation.ts";
import { InputError } from "../protocol/errors.ts";
import type { Entry, EventOf, RunEvent, Stage } from "../protocol/events.ts";
import { isWithin } from "../protocol/grant.ts";
import { isToolNode, type Plan, type PlanNode, REFERENCE } from "../protocol/plan.ts";
import { type ResumeOptions, withOptions } from "../protocol/request.ts";
import { foldRun, type RunView } from "../protocol/run_view.ts";
import { didYouMean } from "../protocol/suggest.ts";
import type { Recorded, Stamp } from "../store/journal.ts";
import { stepsInMemory } from "../store/steps_in_memory.ts";
import { newId } from "../store/runs.ts";
import { refuseMasks } from "./control.ts";
import { drive, type Watch } from "./drive.ts";
import { type ForkPoint, forkPoint } from "./fork_point.ts";
import { viewRun } from "./queries.ts";
import { checkRate } from "./roles.ts";
import type { Service } from "./service.ts";
import { withToolsOf } from "./tools.ts";
import { checkConsent, readPlan } from "./start.ts";
import { holdWorkspace, withSpans } from "./undo.ts";

export interface RewindOptions extends ResumeOptions {
  node: string;
  args?: Args;
  tool?: string;
  prompt?: string;
  /** Overwrite later edits. */
  force?: boolean;
}

const STANDING = { plan: planApprovalId(), write: writeApprovalId() };

interface Copy {
  event: RunEvent;
  stamp?: Stamp;
}

export async function rewindRun(service: Service, id: string, options: RewindOptions, watch: Watch): Promise<RunView> {
  return drive(service, await forkRun(service, id, options), watch);
}

/** Restores the files and stores the fork. This process owns it unless it is `queued`. */
export async function forkRun(
  asker: Service,
  parentId: string,
  options: RewindOptions,
  queued = false,
): Promise<string> {
  const service = withToolsOf(asker, viewRun(asker, parentId).user);
  const { store } = service;
  await checkConsent(service, options);
  await service.loadTools({ named: JSON.stringify(options) });
  checkRate(service);
  const id = newId();
  const familySpans = await spansOfFamily(service, viewRun(service, parentId).family);
  const recorded = await store.journal.readOriginals(parentId);
  const entries = recorded.map(({ entry }) => entry);
  const parent = foldRun(entries);
  if (parent.request.agent) throw new InputError(`Run ${parentId} was a conversation, which can only be undone.`);
  const root = parent.request.delegated?.ancestors.at(-1);
  if (root) throw new InputError(`Run ${parentId} is a sub-agent. Rewind run ${root.run} to ${root.node} instead.`);
  const planned = recorded.find(({ entry }) => entry.type === "plan.made")?.original as Planned | undefined;
  if (!planned) throw new InputError(`Run ${parentId} has no plan, so there is nothing to rewind to.`);
  const plan = await editedPlan(service, planned, options, Object.keys(parent.request.values ?? {}));

  const head = [
    { event: startOfFork(recorded, parent, planned, options) },
    ...copy(
      recorded,
      ({ key }) => key === stageKey("classify") || key === "project" || key === "classify" || key === "survey",
    ),
  ];
  const preview = stepsInMemory(
    head.map(({ event, stamp }, index) => ({ ...event, run: id, at: 0, ...stamp, seq: index + 1 })),
  );
  const run = new Run(service, preview, { signal: new AbortController().signal, attended: false });
  // A project's command that has been changed is no longer that command, and gets none of its secrets.
  const rewritten = planned.origin === "project" ? plan !== planned.plan : planned.origin === "direct" && options.tool;
  const completed = await completePlan(run, { plan, origin: rewritten ? "user" : planned.origin });
  const replanned = { ...completed, budget: options.budget ?? parent.budgetUsd ?? completed.budget };

  const point = forkPoint(entries, options.node);
  const stage = (stage: Stage): Copy => ({ event: { type: "stage.started", stage }, stamp: { key: stageKey(stage) } });
  const events: Copy[] = [
    ...head,
    stage("plan"),
    { event: replanned, stamp: { key: "plan" } },
    ...isWithin(replanned.grant, planned.grant) ? standingApprovals(entries) : [],
    stage("execute"),
    ...keptWork(recorded, point, planned.plan),
  ];
  // Earlier forks and undos changed the same files, and none of that is the user's.
  const since = familySpans.filter((span) => span.opened.at >= (point.cut?.at ?? lastWorkAt(entries) + 1));
  try {
    if (since.length > 0) {
      holdWorkspace(service, id, parent.workspace);
      const { span, unrestorable } = await (await run.spans.snapshots()).revert(since, { force: options.force });
      events.push({ event: { type: "files.reverted", why: "rewind", before: span.before, after: span.after } });
      for (const { path, reason } of unrestorable) {
        events.push({ event: { type: "notice", text: `${path} is not restored: ${reason}` } });
      }
    }
    return await store.runs.create(id, events, { queued });
  } finally {
    store.workspaces.release(id);
  }
}

async function spansOfFamily(service: Service, family: string): Promise<RecordedSpan[]> {
  const spans: RecordedSpan[] = [];
  for (const { id } of service.store.runs.family(family)) {
    spans.push(...await withSpans(service, id, (_, { entries }) => Promise.resolve(spansIn(entries))));
  }
  return spans.filter((span) => !span.inherited).sort((a, b) => a.opened.at - b.opened.at);
}

function lastWorkAt(entries: Entry[]): number {
  return entries.findLast((entry) => entry.type === "run.stopped")?.at ?? Infinity;
}

function startOfFork(recorded: Recorded[], parent: RunView, planned: Planned, options: RewindOptions): RunEvent {
  const started = recorded[0]?.original as EventOf<"run.started">;
  const { yes, allow, allowHost, timeout, sandbox } = parent.request;
  const request = {
    ...withOptions({ ...started.request, yes, allow, allowHost, timeout, sandbox }, options),
    task: editedTask(started.request.task, planned, options),
    dryRun: false,
    // A fork is asked for by a person, who wants its result even if nothing has changed.
    pinned: started.request.pinned && { ...started.request.pinned, unlessUnchanged: undefined },
  };
  return { ...started, request, parent: { run: parent.id, node: options.node } };
}

/** The auditor judges by the task, and would otherwise have the user's own change repaired away. */
function editedTask(
  task: string | undefined,
  { origin }: Planned,
  { node, prompt, tool, args }: RewindOptions,
): string | undefined {
  if (origin === "direct") return prompt ?? task;
  const change = prompt ?? ((tool || args) && JSON.stringify({ tool, args }));
  if (origin !== "planner" || !task || !change) return task;
  return `${task}\n\nLater the user changed the step ${node}, and this goes first: ${change}`;
}

async function editedPlan(
  service: Service,
  { plan, origin }: Planned,
  options: RewindOptions,
  values: string[],
): Promise<Plan> {
  const ids = plan.nodes.map((node) => node.id);
  const node = plan.nodes[ids.indexOf(options.node)];
  if (!node) {
    const help = didYouMean(options.node, ids) || ` It has ${ids.slice(0, 20).join(", ")}.`;
    throw new InputError(`The plan has no node "${options.node}".${help}`);
  }
  refuseMasks([options.args, options.prompt]);
  // A planner's steps are given their inputs anyway, and a task is no template.
  const prompt = origin === "user" && options.prompt ? withInputsOf(node, options.prompt) : options.prompt;
  const edited = editedNode(node, { ...options, prompt });
  if (edited === node) return plan;
  if (origin === "direct" && !isToolNode(edited)) {
    return { ...plan, nodes: [{ ...edited, checks: filesAskedFor(edited.prompt).map((file) => ({ file })) }] };
  }
  const text = JSON.stringify({ ...plan, nodes: plan.nodes.map((other) => other === node ? edited : other) });
  return await readPlan(service, text, "the changed plan", values);
}

/** "Make it a table" means the same material as before. */
function withInputsOf(node: PlanNode, prompt: string): string {
  if (isToolNode(node) || referencesIn(prompt).length > 0) return prompt;
  return [prompt, ...new Set(node.prompt.match(REFERENCE))].join("\n\n");
}

function editedNode(node: PlanNode, { args, tool, prompt }: RewindOptions): PlanNode {
  const { id, needs, checks, risk } = node;
  if (prompt !== undefined) {
    if (args || tool) throw new InputError("A node has a prompt or a tool call. Give --prompt, or --tool and --args.");
    return isToolNode(node) ? { id, needs, checks, risk, prompt } : { ...node, prompt };
  }
  if (!args && tool === undefined) return node;
  if (isToolNode(node) && (tool === undefined || tool === node.tool)) {
    return { ...node, args: editArgs(node.args, args) };
  }
  if (tool === undefined) {
    throw new InputError(`Node ${id} is a prompt and has no arguments. Use --prompt, or add --tool.`);
  }
  return { id, needs, checks, risk, tool, args: args ?? (isToolNode(node) ? node.args : {}) };
}

/** The plan's approval and a direct task's leave to write carry over. Those of single calls do not. */
function standingApprovals(entries: Entry[]): Copy[] {
  return Object.entries(STANDING).flatMap(([kind, id]) => {
    const answer = entries.findLast((entry) => entry.type === "approval.answered" && entry.kind === kind);
    if (answer?.type !== "approval.answered" || answer.decision === "skip") return [];
    const event = { type: "approval.answered", id, kind, decision: "approve", by: answer.by } as const;
    return [{ event, stamp: { key: answerKey(id) } }];
  });
}

/** Without the charges, which stay with the run that paid them, and the cards, which are used up. */
function keptWork(recorded: Recorded[], { cut, kept }: ForkPoint, plan: Plan): Copy[] {
  const planned = new Set(plan.nodes.map((node) => node.id));
  const copies = copy(recorded.slice(0, cut && cut.seq - 1), (entry) => {
    if (entry.type === "span.opened" || entry.type === "span.closed") return true;
    if (entry.type === "model.charged" || entry.type === "check.finished") return false;
    if (entry.type === "approval.requested" || entry.type === "approval.answered") return false;
    if (entry.type === "node.finished" && entry.status !== "done") return false;
    return "node" in entry && entry.node !== undefined && kept.has(entry.node) && planned.has(entry.node);
  });
  return copies.map(({ event, stamp }) => {
    if (event.type === "span.opened") return { event: { ...event, inherited: true }, stamp };
    if (event.type !== "node.finished") return { event, stamp };
    return { event: { ...event, inherited: true }, stamp: { ...stamp, key: nodeEndKey(event.node) } };
  });
}

function copy(recorded: Recorded[], wanted: (entry: Entry) => boolean): Copy[] {
  return recorded.filter(({ entry }) => wanted(entry))
    .map(({ entry: { key, fingerprint, at }, original }) => ({ event: original, stamp: { key, fingerprint, at } }));
}
