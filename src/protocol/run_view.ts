/** A run as front ends show it: a fold over its journal. */
import type { Approval } from "./approval.ts";
import type { Audit, Entry, EventOf, FileChange, RunStatus, Stage } from "./events.ts";
import { keys } from "./keys.ts";
import type { PlanNode } from "./plan.ts";
import { type Limits, type RunRequest, withOptions } from "./request.ts";

export type NodeStatus = "pending" | "running" | "waiting" | "done" | "failed" | "skipped";

export interface NodeView {
  node: PlanNode;
  status: NodeStatus;
  output: string;
  error?: string;
  untrusted?: boolean;
  /** A fork took its result over. */
  inherited?: boolean;
  startedAt?: number;
  finishedAt?: number;
  model?: string;
  costUsd: number;
  tokens: number;
}

export interface RunView {
  id: string;
  user: string;
  family: string;
  parent?: { run: string; node: string };
  firstRun?: EventOf<"run.started">["firstRun"];
  createdAt: number;
  updatedAt: number;
  /** The last event that has been folded in. */
  seq: number;
  request: RunRequest;
  limits: Limits;
  status: RunStatus;
  stage?: Stage;
  workspace: string;
  project?: string;
  planned?: EventOf<"plan.made">;
  /** The private addresses that a person has allowed on a permission card. */
  privateHosts: string[];
  /** The cap of the run, once it has a plan. */
  budgetUsd?: number;
  /** The plan's nodes in order, then the repairs. */
  nodes: Map<string, NodeView>;
  /** Those that have no answer yet. */
  approvals: Map<string, Approval>;
  /** What the user has typed to steer it. */
  messages: string[];
  recalled: EventOf<"memory.recalled">["memories"];
  audit?: Audit;
  stop?: EventOf<"run.stopped">;
  costUsd: number;
  costEstimated: boolean;
  modelCalls: number;
  files: FileChange[];
  undone: boolean;
}

export function foldRun(entries: Entry[]): RunView {
  const first = entries[0];
  if (first?.type !== "run.started") throw new Error("A journal must begin with run.started");
  const view: RunView = {
    id: first.run,
    user: first.user,
    family: first.family,
    parent: first.parent,
    firstRun: first.firstRun,
    createdAt: first.at,
    updatedAt: first.at,
    seq: 0,
    request: first.request,
    limits: first.limits,
    status: "running",
    workspace: first.request.workspace ?? first.request.cwd,
    project: first.request.project,
    privateHosts: [],
    nodes: new Map(),
    approvals: new Map(),
    messages: [],
    recalled: [],
    costUsd: 0,
    costEstimated: false,
    modelCalls: 0,
    files: [],
    undone: false,
  };
  for (const entry of entries) applyEntry(view, entry);
  return view;
}

/** Changes the view in place, since a copy for each event would be quadratic in a large plan. */
export function applyEntry(view: RunView, entry: Entry): void {
  view.seq = entry.seq;
  view.updatedAt = Math.max(view.updatedAt, entry.at);
  const node = "node" in entry && entry.node !== undefined ? view.nodes.get(entry.node) : undefined;
  if (node) applyToNode(node, entry);

  switch (entry.type) {
    case "run.resumed":
      return resume(view, entry);
    case "run.stopped":
      return stop(view, entry);
    case "stage.started":
      view.stage = entry.stage;
      return;
    case "project.matched":
      view.project = entry.project;
      return;
    case "task.classified":
      view.workspace = entry.workspace;
      return;
    case "memory.recalled":
      view.recalled = entry.memories;
      return;
    case "plan.made":
      view.planned = entry;
      view.budgetUsd ??= entry.budget;
      for (const node of entry.plan.nodes) addNode(view, node);
      return;
    case "grant.widened":
      return widen(view, entry);
    case "repair.planned":
      return addNode(view, entry.repair);
    case "approval.requested":
      view.approvals.set(entry.id, { id: entry.id, node: entry.node, card: entry.card });
      return;
    case "approval.answered":
      view.approvals.delete(entry.id);
      return;
    case "message.sent":
      view.messages.push(entry.text);
      return;
    case "model.charged":
      view.costUsd += entry.usd;
      view.costEstimated ||= entry.estimated && entry.usd > 0;
      view.modelCalls++;
      return;
    case "audit.finished":
      view.audit = { verdict: entry.verdict, by: entry.by, findings: entry.findings };
      return;
    case "files.reverted":
      if (!entry.paths) view.undone = entry.why === "undo";
      return;
    case "files.listed":
      view.files = entry.files;
      return;
  }
}

function widen(view: RunView, { git, hosts, privateHosts }: EventOf<"grant.widened">): void {
  if (!view.planned) return;
  const { grant } = view.planned;
  view.planned = { ...view.planned, grant: { ...grant, git: grant.git || git, hosts: [...grant.hosts, ...hosts] } };
  view.privateHosts.push(...privateHosts);
}

function addNode(view: RunView, node: PlanNode): void {
  view.nodes.set(node.id, { node, status: "pending", output: "", costUsd: 0, tokens: 0 });
}

function applyToNode(node: NodeView, entry: Entry): void {
  switch (entry.type) {
    case "node.started":
      node.status = "running";
      node.startedAt ??= entry.at;
      return;
    case "node.finished":
      node.status = entry.status;
      node.output = entry.output;
      node.error = entry.error;
      node.untrusted = entry.untrusted;
      node.inherited = entry.inherited;
      node.finishedAt = entry.at;
      return;
    case "approval.requested":
      node.status = "waiting";
      return;
    case "approval.answered":
      if (node.status === "waiting") node.status = entry.decision === "skip" ? "pending" : "running";
      return;
    case "model.started":
      node.model = entry.model;
      return;
    case "model.charged":
      node.costUsd += entry.usd;
      node.tokens += entry.usage.input + entry.usage.cacheRead + entry.usage.cacheWrite + entry.usage.output;
      return;
  }
}

function resume(view: RunView, entry: EventOf<"run.resumed">): void {
  const { request } = view;
  view.status = "running";
  view.stop = undefined;
  view.budgetUsd = entry.budget ?? view.budgetUsd;
  view.request = { ...withOptions(request, entry), dryRun: request.dryRun && entry.from !== "planned" };
  if (entry.from !== "failed") return;
  for (const node of view.nodes.values()) {
    if (node.status === "done") continue;
    Object.assign(node, { status: "pending", error: undefined, startedAt: undefined, finishedAt: undefined });
  }
}

function stop(view: RunView, entry: EventOf<"run.stopped">): void {
  view.status = entry.status;
  view.stop = entry;
  view.files = entry.files ?? view.files;
  view.audit = entry.audit ?? view.audit;
  for (const node of view.nodes.values()) {
    if (node.status !== "running") continue;
    Object.assign(node, entry.status === "failed" ? { status: "failed", error: entry.error } : { status: "pending" });
  }
}

/** What can be answered. A run that was only planned waits for the approval of its plan. */
export function openApprovals(view: RunView): Approval[] {
  return view.status === "planned"
    ? [{ id: keys.planApproval(), card: { kind: "plan" } }]
    : [...view.approvals.values()];
}

/** The cards to put before a person: only while the run works, or has stopped to wait. */
export function cardsOf(view: RunView): Approval[] {
  return ["running", "waiting", "planned"].includes(view.status) && !view.undone ? openApprovals(view) : [];
}

/** A fork's task is the goal, then this, then what the user changed. That part is only for models. */
export const FORK_NOTE = "\n\nLater the user changed the step ";

export function withoutForkNote(task: string): string {
  return task.split(FORK_NOTE, 1)[0] ?? task;
}

/** One line that says what the run is for. */
export function titleOf({ request, planned }: Pick<RunView, "request" | "planned">): string {
  return withoutForkNote(request.task ?? "") || planned?.plan.goal || request.plan?.goal ||
    [request.project, request.command].filter(Boolean).join(" ") || "(a plan)";
}
