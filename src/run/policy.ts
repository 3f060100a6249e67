/** How a run is treated. The stages read this, and never ask where a run or its plan came from. */
import { isToolNode, type Origin } from "../protocol/plan.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import { type Task, taskOf } from "./task.ts";

export interface Policy {
  /** Who judges the work: nobody, the checks alone, an auditor if a model did any of the work, or always an auditor. */
  audit: "none" | "checks" | "if-generated" | "always";
  /** Whether a run that called no tool is audited too. */
  auditsTalk: boolean;
  /** When the user is asked: before the plan starts, or at its first write or command. */
  approval: "plan" | "first-write";
  /** Who has given that approval in advance. With `workspaceOnly`, it does not cover what undo cannot take back. */
  preapproval?: { by: string; workspaceOnly: boolean };
  /** Whether that also answers a model that asks for git. A job's approval was of its grant as it stood. */
  approvesGit: boolean;
  /** A project's secrets go to its own command only. Code from a model could print one in a form that no redactor knows. */
  getsSecrets: boolean;

  /** Which of `allow_hosts` it may reach. A run that a webhook, a guest or an MCP client asked for stays in its grant. */
  standingHosts: "all" | "granted";
  /** It is a turn of a conversation, so a person will see its cards even if it is not attended. */
  conversational: boolean;

  /** A person wrote the plan, so its calls are not changed without asking. */
  handWritten: boolean;
  /** A model wrote the plan in this run, so the plan's card must name that model's provider. */
  newlyPlanned: boolean;
  /** What a node's prompt is: the user's task word for word, one step of that task, or a template with references. */
  prompts: "task" | "step" | "template";
  /** Whether `{{references}}` in arguments are filled. A project's command runs as written, braces and all. */
  fillsArgs: boolean;
  /** The checks were read from the task's words, so a person's edit on a card overrules them. */
  checksAreInferred: boolean;

  /** Whether a failed call is healed. */
  heals: boolean;
  /** Whether a failed call may be made good by a repair, which then may also look around the workspace. */
  repairsCalls: boolean;
  /** Whether a model needs approval to try again after a side effect. */
  asksBeforeRetry: boolean;
  resume: "alone" | "with-parent" | "never";

  /** Whether models are asked for decisions, such as a plan or a fix. With --mock there is no model that could make one. */
  consultsModels: boolean;
  /** Who is told of memories unasked. A planner passes on to its nodes what matters. */
  recalls: "nobody" | "planner" | "everyone";
  /** Whether the finished run leaves a summary and a lesson in memory. */
  remembered: boolean;
  /** False when a model wrote the task, since that model may have read untrusted text. */
  trustsTask: boolean;
}

/** A run that has no plan yet is treated as if the planner will write one, which is the dearest case. */
export function policyOf(request: RunRequest, origin: Origin = "planner"): Policy {
  const { kind } = taskOf(request);
  const handWritten = origin === "user" || origin === "project";
  const newlyPlanned = origin === "planner" && kind !== "job";
  const consultsModels = !request.mock;
  const isRoutine = kind === "job" || kind === "child" || kind === "agent" || origin === "rule";
  const hasNoPlanner = origin === "direct" || request.swarm !== undefined;
  return {
    audit: auditOf(request, newlyPlanned),
    auditsTalk: request.auditTalk !== false || request.verify === true,
    approval: origin === "direct" ? "first-write" : "plan",
    preapproval: preapprovalOf(request, kind),
    approvesGit: request.yes === true && kind !== "job" && kind !== "agent",
    getsSecrets: origin === "project",

    standingHosts: kind === "job" || !(request.ceiling?.hosts || request.selfApproved) ? "all" : "granted",
    conversational: request.chat !== undefined || request.after !== undefined,

    handWritten,
    newlyPlanned,
    prompts: origin === "direct" ? "task" : origin === "planner" ? "step" : "template",
    fillsArgs: origin !== "project",
    checksAreInferred: origin === "direct",

    heals: origin !== "rule",
    repairsCalls: origin === "planner",
    asksBeforeRetry: handWritten && kind !== "child",
    resume: kind === "agent" ? "never" : kind === "child" ? "with-parent" : "alone",

    consultsModels,
    recalls: !consultsModels || request.aids === false ? "nobody" : hasNoPlanner ? "everyone" : "planner",
    remembered: consultsModels && !isRoutine,
    trustsTask: kind !== "child",
  };
}

function auditOf({ audit, mock, verify }: RunRequest, newlyPlanned: boolean): Policy["audit"] {
  if (audit === false) return "none";
  if (mock) return "checks";
  return verify || newlyPlanned ? "always" : "if-generated";
}

function preapprovalOf({ yes, selfApproved }: RunRequest, kind: Task["kind"]): Policy["preapproval"] {
  if (!yes) return selfApproved ? { by: "the MCP client", workspaceOnly: true } : undefined;
  return { by: kind === "job" ? "with the job" : kind === "agent" ? "with the agent" : "--yes", workspaceOnly: false };
}

/** Whether a model is to audit the run. Calls that the user wrote or pinned need only their checks. */
export function wantsAuditor({ audit }: Policy, { nodes }: RunView): boolean {
  const hasGeneratedWork = nodes.values().some(({ node }) => !isToolNode(node));
  return audit === "always" || (audit === "if-generated" && hasGeneratedWork);
}
