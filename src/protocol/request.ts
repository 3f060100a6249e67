import * as z from "zod";
import { Ceiling } from "./grant.ts";
import { Origin, Plan } from "./plan.ts";

/** What the user agreed to in advance. A later command on the run can add to it. */
export const Allowed = z.object({
  yes: z.boolean().optional(),
  allow: z.array(z.string()).optional(),
  allowHost: z.array(z.string()).optional(),
});
export type Allowed = z.infer<typeof Allowed>;

/** An earlier task of the same chat. */
export const Exchange = z.object({ task: z.string(), answer: z.string(), untrusted: z.boolean().optional() });
export type Exchange = z.infer<typeof Exchange>;

/** The command that starts a run: a task, a plan or a project's command, with the flags of `run`. */
export const RunRequest = z.object({
  task: z.string().optional(),
  plan: Plan.optional(),
  project: z.string().optional(),
  command: z.string().optional(),
  params: z.record(z.string(), z.string()).optional(),
  chat: z.object({ id: z.string(), earlier: z.array(Exchange) }).optional(),
  /** The id of the run that this one follows. The model is given that run's conversation, and its packages. */
  after: z.string().optional(),
  /** Summarise that conversation first, however short it is. */
  compact: z.boolean().optional(),
  /** Untrusted text that the task is about, such as a webhook's payload. */
  payload: z.string().optional(),
  /** What a plan may refer to beside its nodes: `{{now}}`, `{{previous}}` and `{{previous.NODE}}` in a scheduled one. */
  values: z.record(z.string(), z.string()).optional(),
  /** The plan was made and approved earlier, for a job. */
  pinned: z.object({
    job: z.string(),
    origin: Origin,
    /** Stop without a repair if a site is down. */
    backsOff: z.boolean().optional(),
    /** Stop before any model call if the tools' outputs have this digest, and give this answer again. */
    unlessUnchanged: z.object({ digest: z.string().optional(), answer: z.string().optional() }).optional(),
  }).optional(),

  /** It is a child run. `ancestors` are the runs that pay for it, its parent first. */
  delegated: z.object({
    ancestors: z.array(z.object({ run: z.string(), node: z.string().optional() })),
  }).optional(),

  /** It is a conversation with the packaged agent of this id. */
  agent: z.string().optional(),

  /** Where the user was. It is the workspace unless a flag or a project names another. */
  cwd: z.string(),
  workspace: z.string().optional(),
  files: z.array(z.string()).optional(),
  readOnly: z.boolean().optional(),

  model: z.string().optional(),
  auditModel: z.string().optional(),
  baseUrl: z.string().optional(),
  localOnly: z.boolean().optional(),
  mock: z.boolean().optional(),

  mode: z.enum(["auto", "direct", "deep"]).optional(),
  dryRun: z.boolean().optional(),
  verify: z.boolean().optional(),
  audit: z.boolean().optional(),
  /** False leaves a turn that used no tool unaudited, as small talk in a conversation should be. */
  auditTalk: z.boolean().optional(),
  swarm: z.array(z.string()).optional(),
  strategy: z.enum(["sequential", "parallel"]).optional(),
  allowToolCreation: z.boolean().optional(),

  ...Allowed.shape,
  /** An MCP client asked. That stands for `yes` only while the plan reaches nothing beyond the workspace. */
  selfApproved: z.boolean().optional(),
  ceiling: Ceiling.optional(),
  sandbox: z.enum(["auto", "bubblewrap", "seatbelt", "docker", "deno"]).optional(),

  budget: z.number().optional(),
  timeout: z.number().optional(),
  maxSteps: z.number().optional(),
  maxToolCalls: z.number().optional(),
  maxModelCalls: z.number().optional(),
  maxTurns: z.number().optional(),
  maxMessageChars: z.number().optional(),
  summaryLines: z.number().optional(),

  /** False turns off the aids that are on by default, to measure what they bring. */
  aids: z.boolean().optional(),
  selfConsistency: z.number().optional(),
  toolVote: z.boolean().optional(),
  strictJson: z.boolean().optional(),
  codeCheck: z.boolean().optional(),
  codeCheckMaxIters: z.number().optional(),
});
export type RunRequest = z.infer<typeof RunRequest>;

/** What may be changed when a run goes on. `budget` is the new total. */
export const ResumeOptions = RunRequest.pick({
  budget: true,
  timeout: true,
  sandbox: true,
  maxSteps: true,
  maxToolCalls: true,
  maxModelCalls: true,
}).extend(Allowed.shape);
export type ResumeOptions = z.infer<typeof ResumeOptions>;

/** The request with a resume's options on top. What the user has allowed only ever adds up. */
export function withOptions(request: RunRequest, options: ResumeOptions): RunRequest {
  return {
    ...request,
    timeout: options.timeout ?? request.timeout,
    sandbox: options.sandbox ?? request.sandbox,
    yes: request.yes || options.yes,
    allow: [...request.allow ?? [], ...options.allow ?? []],
    allowHost: [...request.allowHost ?? [], ...options.allowHost ?? []],
  };
}

/** The part of a request that a later command on the run may have changed. */
export function resumableOptions({ yes, allow, allowHost, timeout, sandbox, dryRun }: RunRequest): Partial<RunRequest> {
  return { yes, allow, allowHost, timeout, sandbox, dryRun };
}

/** The bounds that the user set on a node's loop. They are recorded, so that a resume or a replay takes the same course. */
export const Limits = z.object({
  steps: z.number(),
  toolCalls: z.number(),
  modelCalls: z.number(),
  toolOutputChars: z.number(),
}).partial();
export type Limits = z.infer<typeof Limits>;
