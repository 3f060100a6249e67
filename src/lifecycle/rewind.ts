/** Forks a run at a node. The fork is a new run whose journal begins with a copy of what it keeps. */
import { InputError } from "../base/errors.ts";
import { completePlan } from "../pipeline/plan/plan.ts";
import type { Entry, EventOf, Planned, RunEvent, Stage } from "../protocol/events.ts";
import { isWithinGrant } from "../protocol/grant.ts";
import { keys } from "../protocol/keys.ts";
import type { Plan } from "../protocol/plan.ts";
import { resumableOptions, type ResumeOptions, withOptions } from "../protocol/request.ts";
import { foldRun, type RunView } from "../protocol/run_view.ts";
import { Run, type Service } from "../run/run.ts";
import { type RecordedSpan, spansIn } from "../run/spans.ts";
import { stepsInMemory } from "../run/steps_in_memory.ts";
import { taskOf } from "../run/task.ts";
import type { Recorded, Stamp } from "../store/journal.ts";
import { newId } from "../store/runs.ts";
import { checkRate } from "../users/roles.ts";
import { withToolsOf } from "../users/users.ts";
import { drive, type Watch } from "./drive.ts";
import { editedPlan, editedTask, type NodeEdit } from "./edit_plan.ts";
import { type ForkPoint, forkPoint } from "./fork_point.ts";
import { viewRun } from "./queries.ts";
import { checkAllowed } from "./start.ts";
import { withSpans } from "./stopped_runs.ts";
import { holdWorkspace } from "./undo.ts";

export interface RewindOptions extends ResumeOptions, NodeEdit {
  /** Overwrite later edits. */
  force?: boolean;
}

const BEFORE_THE_PLAN: string[] = [keys.stage("classify"), keys.project, keys.classify, keys.context];
const STANDING = { plan: keys.planApproval(), write: keys.writeApproval() };

interface CopiedEvent {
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
  await checkAllowed(service, options);
  await service.loadTools({ named: JSON.stringify(options) });
  checkRate(service);
  const id = newId();
  const familySpans = await spansOfFamily(service, viewRun(service, parentId).family);
  const recorded = await store.journal.readOriginals(parentId);
  const entries = recorded.map(({ entry }) => entry);
  const parent = foldRun(entries);
  const task = taskOf(parent.request);
  if (task.kind === "agent") throw new InputError(`Run ${parentId} was a conversation, which can only be undone.`);
  const root = task.kind === "child" && task.ancestors.at(-1);
  if (root) throw new InputError(`Run ${parentId} is a sub-agent. Rewind run ${root.run} to ${root.node} instead.`);
  const planned = recorded.find(({ entry }) => entry.type === "plan.made")?.original as Planned | undefined;
  if (!planned) throw new InputError(`Run ${parentId} has no plan, so there is nothing to rewind to.`);
  const plan = await editedPlan(service, planned, options, Object.keys(task.values ?? {}));

  const head = [
    { event: startOfFork(recorded, parent, planned, options) },
    ...copy(
      recorded,
      ({ key }) => key !== undefined && BEFORE_THE_PLAN.includes(key),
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
  const stage = (stage: Stage): CopiedEvent => ({
    event: { type: "stage.started", stage },
    stamp: { key: keys.stage(stage) },
  });
  const events: CopiedEvent[] = [
    ...head,
    stage("plan"),
    { event: replanned, stamp: { key: keys.plan } },
    ...isWithinGrant(replanned.grant, planned.grant) ? standingApprovals(entries) : [],
    stage("execute"),
    ...keptWork(recorded, point, planned.plan),
  ];
  // Earlier forks and undos changed the same files, and none of that is the user's.
  const since = familySpans.filter((span) => span.opened.at >= (point.cut?.at ?? lastWorkAt(entries) + 1));
  try {
    if (since.length > 0) {
      holdWorkspace(service, id, parent.workspace);
      const { span, unrestorable } = await run.spans.snapshots().revert(since, { force: options.force });
      events.push({ event: { type: "files.reverted", why: "rewind", before: span.before, after: span.after } });
      for (const { path, reason } of unrestorable) {
        events.push({ event: { type: "notice", text: `${path} is not restored: ${reason}` } });
      }
    }
    return store.runs.create(id, events, { queued });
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
  const request = {
    ...withOptions({ ...started.request, ...resumableOptions(parent.request) }, options),
    task: editedTask(started.request.task, planned, options),
    dryRun: false,
    // A fork is asked for by a person, who wants its result even if nothing has changed.
    pinned: started.request.pinned && { ...started.request.pinned, unlessUnchanged: undefined },
  };
  return { ...started, request, parent: { run: parent.id, node: options.node } };
}

/** The plan's approval and that of a direct task's first write carry over. Those of single calls do not. */
function standingApprovals(entries: Entry[]): CopiedEvent[] {
  return Object.entries(STANDING).flatMap(([kind, id]) => {
    const answer = entries.findLast((entry) => entry.type === "approval.answered" && entry.kind === kind);
    if (answer?.type !== "approval.answered" || answer.decision === "skip") return [];
    const event = { type: "approval.answered", id, kind, decision: "approve", by: answer.by } as const;
    return [{ event, stamp: { key: keys.answer(id) } }];
  });
}

/** Without the charges, which stay with the run that paid them, and the cards, which are used up. */
function keptWork(recorded: Recorded[], { cut, kept }: ForkPoint, plan: Plan): CopiedEvent[] {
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
    return { event: { ...event, inherited: true }, stamp: { ...stamp, key: keys.nodeEnd(event.node) } };
  });
}

function copy(recorded: Recorded[], wanted: (entry: Entry) => boolean): CopiedEvent[] {
  return recorded.filter(({ entry }) => wanted(entry))
    .map(({ entry: { key, fingerprint, at }, original }) => ({ event: original, stamp: { key, fingerprint, at } }));
}
