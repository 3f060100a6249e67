import * as z from "zod";
import { Aids } from "./aids.ts";
import { Answer, Card, Omission } from "./approval.ts";
import { Args, Reply } from "./conversation.ts";
import { Charge } from "./cost.ts";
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

export const FileChange = z.object({
  path: z.string(),
  change: z.enum(["added", "modified", "deleted"]),
  /** The added file is this deleted one, moved or renamed. */
  from: z.string().optional(),
});
export type FileChange = z.infer<typeof FileChange>;

const output = {
  output: z.string(),
  /** A file with all of the output, when the text is cut or was not UTF-8. */
  file: z.string().optional(),
  /** Why the output is not all that the call made. Such a one is not passed to another tool. */
  incomplete: z.string().optional(),
  /** The output holds, or was made from, a stranger's text. */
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
    /** The first run of this one's family of forks. */
    family: z.string(),
    parent: z.object({ run: z.string(), node }).optional(),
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
    /** The planner's list of tools, if some are of MCP servers, which may describe them differently by a replay. */
    catalogue: z.string().optional(),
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
  event("prompt.filled", { node: node.optional(), text: z.string() }),
  event("aids.chosen", { node, aids: Aids }),
  /** A program was run on a copy of the workspace. */
  event("trial.finished", {
    node,
    ms,
    output: z.string(),
    error: z.string().optional(),
    files: z.array(FileChange),
    /** Equal for programs that left the same files behind. */
    digest: z.string(),
  }),
  event("vote.finished", { node, votes: z.number(), calls: z.number() }),
  event("model.started", { node: node.optional(), model: z.string() }),
  event("model.charged", { node: node.optional(), model: z.string(), stage: Stage, ...Charge.shape }),
  event("model.finished", { node: node.optional(), model: z.string(), ms, reply: Reply.optional(), ...failure }),
  event("tool.started", { node: node.optional(), tool: z.string(), args: Args, sideEffect: z.boolean() }),
  event("tool.finished", {
    node: node.optional(),
    tool: z.string(),
    outcome: z.enum(["done", "failed", "denied", "skipped"]),
    ms,
    ...output,
    stderr: z.string().optional(),
    error: z.string().optional(),
    /** What a person changed on its card. */
    edits: Args.optional(),
    /** Advice for the caller, such as lint warnings or that the user changed the arguments. */
    notes: z.array(z.string()).optional(),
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
  event("repair.planned", { repair: PromptNode }),

  /** A span is a time in which the run writes. Whatever changes between spans is the user's. */
  event("span.opened", { snapshot: z.string(), inherited }),
  event("span.closed", { snapshot: z.string(), untilMs: z.number().optional() }),
  event("files.reverted", { why: z.enum(["undo", "redo", "rewind"]), before: z.string(), after: z.string() }),
]);
export type RunEvent = z.infer<typeof RunEvent>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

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
  text: string;
}
