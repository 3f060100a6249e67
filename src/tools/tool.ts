import type * as z from "zod";
import type { Egress } from "../../sandbox/egress/egress.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Settings } from "../config/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { AgentHost } from "./agent_host.ts";
import type { Assignment, Report } from "./delegate.ts";
import type { Media } from "./media.ts";
import type { Memory } from "./memory.ts";

/** The most that a tool can do. The grant, the snapshots and resume all go by it. */
export type Effect =
  | "none"
  | "read"
  /** Reaches a host. It changes nothing there unless the call is high risk. */
  | "network"
  | "write"
  /** Runs code in the sandbox, which may write and reach granted hosts. */
  | "execute";

/** What only the run itself can do for a call. Each part is loaded on first use. */
export interface Host {
  user: string;
  memory(): Promise<Memory>;
  media(): Promise<Media>;
  agents(): Promise<AgentHost>;
  delegate(assignment: Assignment): Promise<Report>;
}

export interface ToolContext {
  host: Host;
  workspace: Workspace;
  settings: Settings;
  signal: AbortSignal;
  /** The time that the call gets unless its arguments ask for another. */
  timeoutMs: number;
  /** The run's sandbox, opened on first use. */
  sandbox(): Promise<Sandbox>;
  /** Opens something on the first call that names it, and ends it when the run stops. */
  keep<T extends AsyncDisposable>(name: string, open: () => Promise<T>): Promise<T>;
  /** Decides this call's connections. */
  egress: Egress;
  /** Secrets that this call's command gets as variables. */
  secrets: Record<string, string>;
  /** Adds to the output as it is made. What was written is kept if the tool then throws. */
  stdout(bytes: Uint8Array): void;
  stderr(bytes: Uint8Array): void;
  /** Says that this call's output holds a stranger's text. */
  distrust(): void;
}

export interface Tool<Args = unknown> {
  name: string;
  /** For the model, in every request that offers the tool: keep it short. */
  description: string;
  parameters: z.ZodType<Args>;
  /** What a model is shown, where `parameters` was not the source of it. */
  jsonSchema?: Record<string, unknown>;
  /** A sentence for its cards, such as that it runs outside the sandbox. */
  caution?: string;
  /** The providers whose models it calls, for the plan's card. */
  providers?: string[];
  effect: Effect;
  /** Whether this call needs a person's approval. */
  highRisk?(args: Args): boolean;
  /**
   * What it stores reaches later runs, so it is high risk once the run has read a stranger's text. With a pattern, it is
   * also high risk unless the task has those words, or the user's own plan names the tool.
   */
  lasting?: true | RegExp;
  /** A call changes something outside the workspace, whatever its effect there. */
  stateful?: boolean;
  /** It keeps a record of its own, so calling it again goes on where it stopped. */
  resumes?: boolean;
  /** The output is a stranger's text. */
  untrusted?: boolean;
  /** Returns the output, or writes it to `context.stdout`. Throws `ToolError` with what would help the caller. */
  run(args: Args, context: ToolContext): Promise<string | void> | string;
}

/** Infers the arguments' type from the schema. */
export function defineTool<Args>(tool: Tool<Args>): Tool<Args> {
  return tool;
}
