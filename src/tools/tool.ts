/**
 * What a tool is. It declares its effect, its risk and when it is offered, so that the core never needs its name.
 * `R` is `Run` for the tools of features that need the run itself. The tools in this folder know nothing of runs.
 */
import type * as z from "zod";
import type { Egress } from "../../sandbox/egress/egress.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { InputError } from "../base/errors.ts";
import type { Role, Settings } from "../config/settings.ts";
import type { Args } from "../protocol/conversation.ts";
import type { ToolResult } from "../protocol/events.ts";
import type { FileKnowledge } from "../protocol/file_sight.ts";
import type { CallKey } from "../protocol/keys.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The most that a tool can do. The grant, the snapshots and resume all go by it. */
export type Effect =
  | "none"
  | "read"
  /** Reaches a host. It changes nothing there unless the call is high risk. */
  | "network"
  | "write"
  /** Runs code in the sandbox, which may write and reach granted hosts. */
  | "execute";

export interface Tool<Input = unknown, R = unknown> extends ToolRisk<Input, R>, ToolAvailability<R> {
  name: string;
  /** For the model, in every request that offers the tool: keep it short. */
  description: string;
  parameters: z.ZodType<Input>;
  /** What a model is shown, where `parameters` was not the source of it. */
  jsonSchema?: Record<string, unknown>;
  /** Where a tool that is not built in comes from, such as the name of its MCP server. */
  source?: string;
  /** The argument that a shell will read. References are bound into it as data, and never as code. */
  shellArgument?: string;
  /** It is about the course of the work, as a question to the user is. A planner and a tiny model are not shown it. */
  steersWork?: boolean;
  /** A call ends the node as failed, with its error as the reason. Nothing is tried again. */
  endsWork?: boolean;
  /** Its output is what the user typed, so it is never cut or summarised. */
  givesUsersWords?: boolean;
  /** Looks over arguments that a model wrote, before the call begins. Returns warnings, or throws `ToolError`. */
  lint?(args: Input, context: ToolContext<R>): Promise<string[]>;
  /** Returns the output, or writes it to `context.stdout`. Throws `ToolError` with what would help the caller. */
  run(args: Input, context: ToolContext<R>): Promise<string | void> | string;
}

interface ToolRisk<Input, R> {
  effect: Effect;
  /** Whether this call needs a person's approval. */
  highRisk?(args: Input): boolean;
  /** A person must have seen the very arguments, either in the plan or on a card. */
  mustBeSeen?: boolean;
  /** What it stores reaches later runs, so it is high risk once the run has read untrusted text. */
  lasting?: boolean;
  /** The text that it stores for later models to be told. It is high risk once the run has read any file or output. */
  instructs?(args: Input): string;
  /** It does something that undo cannot take back, so a plan that grants it needs a person's approval. */
  beyondUndo?: boolean;
  /** A call changes something outside the workspace, whatever its effect there. */
  stateful?: boolean;
  /** It keeps a record of its own, so calling it again goes on where it stopped. */
  resumes?: boolean;
  /** Its output is untrusted. */
  untrusted?: boolean;
  /** A sentence for its cards, such as that it runs outside the sandbox. */
  caution?: string;
  /** The URL that the call fetches, if it sends nothing else. Under `web: read`, a given URL needs no granted host. */
  plainUrl?(args: Input): string | undefined;
  /** The URLs in its output count as given, like those in the task. */
  givesUrls?: boolean;
  /** The providers that it shows content to, for the plan's card. `named` says that the plan names the tool. */
  providers?(run: R, named: boolean): Promise<string[]> | string[];
}

interface ToolAvailability<R> {
  /** Only a node that names it gets it, so that the plan's card shows it. */
  namedOnly?: boolean;
  /** Few tasks need it, so a model may have to look it up. */
  rare?: boolean;
  /** A command does the same, so it is rare for a capable model that has a shell. */
  replacesCommand?: boolean;
  /** A model that thinks by itself has no use for it. */
  replacesThinking?: boolean;
  /** The language that the sandbox must be able to run. The arguments may still hold references. */
  language?(args: Args): string | undefined;
  /** A model works inside the call, as it does in a prompt node. */
  runsPrompt?: boolean;
  /** Why this run may not have the tool. A plan that names it is refused with this error. */
  refusal?(run: R): InputError | undefined;
  /** What a model is told when it calls the tool outside the grant. */
  howToGrant?: string;
  /** Whether it is of use in this run. */
  offer?(run: R): Promise<ToolOffer> | ToolOffer;
}

export interface ToolOffer {
  offered: boolean;
  /** For the model's context. */
  note?: string;
}

/** A request to run a tool, on its way through the gate. */
export interface Call {
  /** The step that the result is recorded as. */
  key: CallKey;
  node?: string;
  tool: string;
  args: Args;
  /** Fills in other nodes' outputs. */
  fill?(args: Args): Args;
  /** Narrows the grant's tools. */
  allowed?: string[];
  highRisk?: boolean;
  /** A model wrote the arguments. */
  generated: boolean;
  /** The arguments stand word for word in the approved plan. */
  planned?: boolean;
  /** A person has already approved this very call, so it needs no second card. */
  approved?: boolean;
  /** The tool may be outside the grant. Only for a high-risk call, whose card is then what grants it. */
  widens?: boolean;
  /** How much of the output a model will be shown, if one made the call. */
  outputChars?: number;
  /** Which model will be shown it. */
  caller?: { role: Role; profile?: string };
  timeoutMs: number;
}

/** What a tool is given for one call. */
export interface ToolContext<R = unknown> {
  run: R;
  call: Call;
  workspace: Workspace;
  settings: Settings;
  signal: AbortSignal;
  /** The time that the call gets unless its arguments ask for another. */
  timeoutMs: number;
  /** The most characters of output that the model will be shown. It is `Infinity` where the output is data for a plan. */
  outputChars: number;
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
  /** Says that this call's output holds untrusted text. */
  markUntrusted(): void;
  /** What the caller knows of the file at this real path. */
  knowledgeOf(path: string): FileKnowledge;
  /** Adds to the call's result. */
  record(more: Pick<ToolResult, "saw" | "pictures">): void;
}

export type Tools = ReadonlyMap<string, Tool>;

/** Which tools are worth starting an MCP server for, if its catalogue lacks them. */
export interface ToolNeed {
  /** A text that names tools, such as a plan. */
  named?: string;
  /** A model will choose among all tools. */
  any?: boolean;
}

/** Infers the arguments' type from the schema. */
export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

/** Whether calling the tool can change the workspace. */
export function mayWrite(tool: Tool): boolean {
  return tool.effect === "write" || tool.effect === "execute";
}

/** Whether making the call twice could differ from making it once. */
export function hasSideEffect(tool: Tool, args: unknown): boolean {
  return mayWrite(tool) || tool.stateful === true || tool.highRisk?.(args) === true;
}

/** Whether the tool does more than read and think. */
export function acts(tool: Tool | undefined): boolean {
  return tool !== undefined && (mayWrite(tool) || tool.effect === "network");
}
