/** The events of a run. Building these schemas takes time, so the core of a run imports only their types. */
import * as z from "zod";
import { Aids, Inspection } from "./aids.ts";
import { Answer, Card, Omission } from "./approval.ts";
import { Args, Reply } from "./conversation.ts";
import { Charge } from "./cost.ts";
import { FileSight } from "./file_sight.ts";
import { Grant } from "./grant.ts";
import { Check, Origin, Plan, PromptNode } from "./plan.ts";
import { Limits, ResumeOptions, RunRequest } from "./request.ts";

export const STAGES = ["classify", "plan", "execute", "audit", "deliver"] as const;
const Stage = z.enum(STAGES);
export type Stage = z.infer<typeof Stage>;

export const RunStatus = z.enum([
  "planned",
  "running",
  "waiting",
  "done",
  "failed",
  "budget",
  "cancelled",
  "interrupted",
]);
export type RunStatus = z.infer<typeof RunStatus>;

export const Audit = z.object({
  verdict: z.enum(["pass", "fail", "skipped"]),
  /** "checks", the auditor's spec, or "none". */
  by: z.string(),
  findings: z.array(z.string()),
});
export type Audit = z.infer<typeof Audit>;

/** Who is to read an audit's evidence, and what of it did not fit into the first message. */
export const AuditReading = z.object({
  /** In the order in which they are asked. One with `mayPass` false can only find fault. */
  auditors: z.array(z.object({ role: z.enum(["auditor", "worker", "cheap"]), mayPass: z.boolean() })),
  /** How many further pages there are. A pass needs the first `required` of them to have been read. */
  pages: z.number(),
  required: z.number(),
  /** Changed files whose content no diff can show. */
  opaque: z.array(z.string()),
});
export type AuditReading = z.infer<typeof AuditReading>;

export const FileChange = z.object({
  path: z.string(),
  change: z.enum(["added", "modified", "deleted"]),
  /** The added file is this deleted one, moved or renamed. */
  from: z.string().optional(),
});
export type FileChange = z.infer<typeof FileChange>;

/** What a loop must know of its model. It is recorded, since a replay has no model. */
export const ModelSize = z.object({
  size: z.enum(["tiny", "small", "capable"]),
  /** The most tokens that a prompt may have. */
  promptTokens: z.number(),
  /** Its calls cost nothing, so no budget ends a loop. */
  free: z.boolean(),
  thinks: z.boolean(),
});
export type ModelSize = z.infer<typeof ModelSize>;

const output = {
  output: z.string(),
  /** A file with all of the output, when the text is cut or was not UTF-8. */
  file: z.string().optional(),
  /** Why the output is not all that the call made. Such a one is not passed to another tool. */
  incomplete: z.string().optional(),
  /** The output holds, or was made from, untrusted text. */
  untrusted: z.boolean().optional(),
};

const failure = {
  error: z.string().optional(),
  /** The user's input or settings are at fault. */
  badInput: z.boolean().optional(),
};

function event<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape });
}

const node = z.string();
const ms = z.number();
/** Copied from the run that this one is a fork of. */
const inherited = z.boolean().optional();

export const RunEvent = z.discriminatedUnion("type", [
  event("run.started", {
    user: z.string(),
    request: RunRequest,
    limits: Limits,
    /** The `REVISION` of the version that started it. Absent for the first. */
    revision: z.number().optional(),
    /** The first run of this one's family of forks. */
    family: z.string(),
    parent: z.object({ run: z.string(), node }).optional(),
    /** For a follow-up: the first run of the conversation, whose packages and inputs it shares. */
    firstRun: z.object({ id: z.string(), family: z.string() }).optional(),
  }),
  event("run.resumed", { from: RunStatus, ...ResumeOptions.shape }),
  event("run.stopped", {
    status: RunStatus,
    answer: z.string().optional(),
    audit: Audit.optional(),
    ...failure,
    /** It stopped in the middle of a step, so the journal ends short of the pipeline's end. */
    early: z.boolean().optional(),
    /** The run whose own budget was reached: this one, or one that pays for it. */
    budgetOf: z.string().optional(),
    files: z.array(FileChange).optional(),
  }),
  event("cancel.requested", { by: z.string() }),
  event("stage.started", { stage: Stage }),
  event("notice", { text: z.string(), node: node.optional() }),

  event("project.matched", {
    project: z.string().optional(),
    /** Nobody asked for the project, but the run is in its folder, so its limits apply. */
    byFolder: z.boolean().optional(),
    command: z.string().optional(),
    params: z.record(z.string(), z.string()).optional(),
  }),
  event("task.classified", {
    mode: z.enum(["given", "direct", "deep"]),
    hard: z.boolean(),
    /** "rules", or the model that decided. */
    by: z.string(),
    workspace: z.string(),
    /** The call that answers the task with no model. */
    call: z.object({ tool: z.string(), args: Args }).optional(),
  }),
  event("workspace.surveyed", {
    text: z.string(),
    tools: z.array(z.string()),
    /** For a follow-up: the earlier tasks and their answers, for a model that is not given the whole conversation. */
    recap: z.string().optional(),
    /** The system, the shell and the git repository. A tiny model is spared it. */
    environment: z.string().optional(),
    /** The part of the text that came with the task, which a follow-up is told again. */
    material: z.string().optional(),
    /** The text of AGENTS.md files, and the list of skills. */
    instructions: z.string().optional(),
    /** The planner's list of tools, if some are of MCP servers, which may describe them differently by a replay. */
    catalogue: z.string().optional(),
    /** It shows the content of a file, or follows a run that read a file or an output. */
    hasRead: z.boolean().optional(),
    untrusted: z.boolean(),
  }),
  event("memory.recalled", { memories: z.array(z.object({ id: z.string(), kind: z.string(), text: z.string() })) }),
  event("plan.rejected", { reason: z.string() }),
  event("plan.made", {
    plan: Plan,
    origin: Origin,
    grant: Grant,
    budget: z.number(),
    /** Who will see the user's content. */
    providers: z.array(z.string()),
    omitted: z.array(Omission),
    /** Those of the grant's hosts that approving the plan does not admit. */
    privateHosts: z.array(z.string()).optional(),
    /** Where the granted tools of MCP servers run. */
    cautions: z.array(z.string()).optional(),
  }),

  event("approval.requested", { id: z.string(), node: node.optional(), card: Card }),
  event("approval.answered", {
    id: z.string(),
    node: node.optional(),
    kind: z.string(),
    by: z.string(),
    ...Answer.shape,
  }),
  event("message.sent", { text: z.string(), by: z.string() }),
  event("message.delivered", { node, texts: z.array(z.string()) }),

  event("node.started", { node }),
  event("node.finished", {
    node,
    status: z.enum(["done", "failed", "skipped"]),
    ...output,
    ...failure,
    /** A repair cannot help: a limit was reached, or a rule forbids the call. */
    final: z.boolean().optional(),
    inherited,
  }),
  event("prompt.filled", { node: node.optional(), text: z.string(), reading: AuditReading.optional() }),
  /** What a small model is told of the folder before it writes a program. */
  /** How a small model is to answer a question. `text` is its first message, with the files whole. */
  event("files.read", {
    node,
    how: z.enum(["answer", "readOnlyTools", "tools", "program"]),
    text: z.string().optional(),
    /** The task asks about those files, so the answer is work for the audit. */
    isWork: z.boolean().optional(),
  }),
  event("folder.inspected", { node, inspection: Inspection }),
  event("model.sized", { node, ...ModelSize.shape }),
  /** The summary takes the place of all but the last `keptTurns` turns of the model. */
  event("conversation.compacted", { node, summary: z.string(), keptTurns: z.number() }),
  event("grant.widened", { git: z.boolean(), hosts: z.array(z.string()), privateHosts: z.array(z.string()) }),
  event("aids.chosen", { node, aids: Aids }),
  /** A program was run on a copy of the workspace. */
  event("trial.finished", {
    node,
    ms,
    output: z.string(),
    error: z.string().optional(),
    files: z.array(FileChange),
    /** Those of `files` that it wrote again as they were. */
    rewritten: z.array(z.string()).optional(),
    /** Those that it left with nothing in them. */
    empty: z.array(z.string()).optional(),
    /** Equal for programs that left the same files behind. */
    digest: z.string(),
    /** What it spoiled in a file that it edited. */
    damage: z.string().optional(),
    /** The commands that had failed were run again after it. `error` is set if one still fails. */
    retest: z.object({ error: z.string().optional() }).optional(),
  }),
  event("vote.finished", { node, votes: z.number(), calls: z.number() }),
  event("model.started", { node: node.optional(), model: z.string() }),
  event("model.charged", { node: node.optional(), model: z.string(), stage: Stage, ...Charge.shape }),
  event("model.finished", {
    node: node.optional(),
    model: z.string(),
    ms,
    reply: Reply.optional(),
    ...failure,
    /** Why there is no reply, where a loop can do something about it. */
    problem: z.enum(["overflow", "empty"]).optional(),
    /** A digest of all that the model was sent. The reply's `raw` blocks are valid only after the same. */
    prefix: z.string().optional(),
  }),
  event("tool.started", { node: node.optional(), tool: z.string(), args: Args, sideEffect: z.boolean() }),
  event("tool.finished", {
    node: node.optional(),
    tool: z.string(),
    outcome: z.enum(["done", "failed", "denied", "skipped"]),
    ms,
    ...output,
    stderr: z.string().optional(),
    error: z.string().optional(),
    /** It failed halfway through a side effect, so nobody knows how much of its work is done. */
    cutShort: z.boolean().optional(),
    /** What a person changed on its card. */
    edits: Args.optional(),
    /** Advice for the caller, such as lint warnings or that the user changed the arguments. */
    notes: z.array(z.string()).optional(),
    saw: FileSight.optional(),
    /** Pictures for the model. Each `file` holds one as base64. */
    pictures: z.array(z.object({ mime: z.string(), file: z.string() })).optional(),
  }),
  /** A line of the talk with a packaged agent. */
  event("agent.spoke", {
    node: node.optional(),
    kind: z.enum(["message", "response", "activity", "error"]),
    text: z.string(),
  }),
  event("fix.found", {
    node,
    source: z.enum(["none", "retry", "memory", "model"]),
    args: Args.optional(),
    install: Args.optional(),
  }),
  event("retry.decided", {
    node: node.optional(),
    kind: z.enum(["move-up", "heal", "repair"]),
    granted: z.boolean(),
    reason: z.string(),
  }),

  event("change.judged", { digest: z.string(), changed: z.boolean() }),
  event("check.finished", { node: node.optional(), check: Check.optional(), findings: z.array(z.string()) }),
  event("audit.finished", Audit.shape),
  event("repair.planned", {
    repair: PromptNode,
    /** The explanation of the earlier work, which the repair's answer is added to. */
    explanation: z.string().optional(),
  }),

  /** A span is a time in which the run writes. Whatever changes between spans is the user's. */
  event("span.opened", {
    snapshot: z.string(),
    inherited,
    /** Its snapshots include .git. */
    git: z.boolean().optional(),
    /** No call is under way, but a command runs in the background. */
    background: z.boolean().optional(),
  }),
  event("span.closed", { snapshot: z.string(), untilMs: z.number().optional() }),
  event("files.reverted", {
    why: z.enum(["undo", "redo", "rewind"]),
    before: z.string(),
    after: z.string(),
    /** Only these were asked for. */
    paths: z.array(z.string()).optional(),
  }),
  /** What a run changed, if its process died before it could say so. */
  event("files.listed", { files: z.array(FileChange) }),
]);
export type RunEvent = z.infer<typeof RunEvent>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

export type Planned = EventOf<"plan.made">;
export type NodeResult = EventOf<"node.finished">;
export type ModelResult = EventOf<"model.finished">;
export type ToolResult = EventOf<"tool.finished">;
/** How a run stops. */
export type Ending = Omit<EventOf<"run.stopped">, "type">;

export const Envelope = z.object({
  run: z.string(),
  seq: z.number(),
  /** Milliseconds since 1970. */
  at: z.number(),
  /** Names the step. A run has at most one event for each key. */
  key: z.string().optional(),
  /** A digest of what the step was given, by which a replay notices that it has diverged. */
  fingerprint: z.string().optional(),
});
export type Envelope = z.infer<typeof Envelope>;

/** An event as the journal holds it. */
export type Entry = RunEvent & Envelope;

/** Text as it is being made. It is redacted, shown and never stored. */
export interface LiveOutput {
  node?: string;
  source: "text" | "thinking" | "stdout" | "stderr";
  /** A model writes it beside the node's conversation: it is a summary, a sample for a vote or a healed call. */
  aside?: true;
  text: string;
}
