/** Every tool call passes here: validate, check the grant, ask if needed, run confined, record. */
import { hasMask } from "../config/redact.ts";
import type { Omission } from "../protocol/approval.ts";
import type { Args } from "../protocol/conversation.ts";
import { DeniedError, ToolError } from "../protocol/errors.ts";
import type { EventOf } from "../protocol/events.ts";
import { isToolNode } from "../protocol/plan.ts";
import { didYouMean } from "../protocol/suggest.ts";
import { excerpt, oneLine } from "../protocol/text.ts";
import type { Steps } from "../store/steps.ts";
import { type Clearance, clearFirstWrite, clearHighRisk, clearUnknownOutcome } from "./consent.ts";
import { invoke, type Surroundings } from "./invoke.ts";
import { checkArgs, hasSideEffect, mayWrite, type Tools } from "./registry.ts";
import type { Tool } from "./tool.ts";

export const JOURNALED_CHARS = 200_000;

export type ToolResult = EventOf<"tool.finished">;

/** What the gate needs of a run. */
export interface Gate extends Surroundings {
  steps: Steps;
  tools: Tools;
  /** A person is at hand to answer cards. */
  attended: boolean;
  asksAtFirstWrite: boolean;
  /** "Always here", for this workspace. */
  isTrusted(): boolean;
  omitted(): Promise<Omission[]>;
  /** Resolves when the run holds the workspace and has a snapshot of it. */
  beforeWrite(node: string | undefined): Promise<void>;
}

export interface Call {
  /** The step that the result will be recorded as. */
  key: string;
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
  cleared?: boolean;
  /** The tool may be outside the grant. Only for a high-risk call, whose card is then what grants it. */
  widens?: boolean;
  timeoutMs: number;
}

/** Throws only `Waiting`, an abort, or a fault of the settings. Whatever the caller can mend is a failed result. */
export async function passGate(gate: Gate, call: Call): Promise<ToolResult> {
  const result = { type: "tool.finished", node: call.node, tool: call.tool, ms: 0, output: "" } as const;
  try {
    const tool = grantedTool(gate, call);
    if (mayWrite(tool) && hasMask(JSON.stringify(call.args))) {
      throw new ToolError(
        "The arguments hold a [redacted:…] mask, which would overwrite the real secret. Leave that part untouched.",
      );
    }
    const args = call.fill?.(call.args) ?? call.args;
    const valid = validArgs(tool, args);
    const highRisk = isHighRisk(tool, call, valid) || needsLeaveToLast(gate.steps, tool);
    const sideEffect = hasSideEffect(tool, valid);

    let clearance: Clearance = call.cleared
      ? { args }
      : await (highRisk ? clearHighRisk(gate, call, tool, args) : clearFirstWrite(gate, call, tool, args));
    let intentKey = `${call.key}/intent/1`;
    for (let tries = 2; "args" in clearance; tries++) {
      const began = await gate.steps.recall<EventOf<"tool.started">>(intentKey);
      if (!began) break;
      if (began.sideEffect && !tool.resumes) {
        clearance = await clearUnknownOutcome(gate, call, intentKey, clearance.args);
      }
      intentKey = `${call.key}/intent/${tries}`;
    }
    if ("outcome" in clearance) return { ...result, ...settledBy(clearance.outcome, args) };

    const { args: cleared, edits } = clearance;
    const notes = edits ? [`The user changed the arguments to ${JSON.stringify(cleared)}`] : [];
    const begin = async (): Promise<void> => {
      if (mayWrite(tool) && gate.steps.view.planned?.grant.write) await gate.beforeWrite(call.node);
      const intent = {
        type: "tool.started",
        node: call.node,
        tool: call.tool,
        args: shortened(cleared),
        sideEffect,
      } as const;
      await gate.steps.append(intent, { key: intentKey });
    };
    const final = cleared === args ? valid : validArgs(tool, cleared);
    return { ...result, edits, ...await invoke(gate, { call, tool, args: final, notes, begin }) };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return { ...result, outcome: error instanceof DeniedError ? "denied" : "failed", error: error.message };
  }
}

function settledBy(outcome: "skipped" | "done", args: Args): Pick<ToolResult, "outcome" | "notes" | "incomplete"> {
  if (outcome === "skipped") {
    return { outcome, notes: [`The user refused this call: ${oneLine(JSON.stringify(args), 500)}`] };
  }
  return {
    outcome,
    incomplete: "was lost when the call was cut off",
    notes: ["The user says that it did its work. Its output was lost."],
  };
}

/** Arguments can hold a whole output of another node, and journals are kept for good. */
function shortened(args: Args): Args {
  const shorten = (value: unknown): unknown => typeof value === "string" ? excerpt(value, JOURNALED_CHARS) : value;
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [name, shorten(value)]));
}

function grantedTool({ steps, tools }: Gate, call: Call): Tool {
  const granted = steps.view.planned?.grant.tools ?? [];
  const allowed = call.allowed?.filter((name) => granted.includes(name)) ?? granted;
  const tool = tools.get(call.tool);
  const choices = allowed.length > 0 ? `The tools here are ${allowed.join(", ")}.` : "This step has no tools.";
  if (!tool) throw new ToolError(`There is no tool "${call.tool}".${didYouMean(call.tool, allowed) || ` ${choices}`}`);
  if (tool.effect === "write" && steps.view.request.readOnly) {
    throw new DeniedError(`${tool.name} is not allowed: the run is read-only (--read-only).`);
  }
  if (!allowed.includes(tool.name) && !call.widens) throw new DeniedError(`${tool.name} is not granted. ${choices}`);
  return tool;
}

/** Any file that a model has read may have told it to store something, so the user's own words must call for it. */
function needsLeaveToLast(steps: Steps, { name, lasting }: Tool): boolean {
  if (!lasting) return false;
  const { request: { task = "" }, planned } = steps.view;
  const named = planned?.plan.nodes.some((node) => isToolNode(node) ? node.tool === name : node.tools?.includes(name));
  const asked = lasting === true || lasting.test(task) || named && planned?.origin === "user";
  return !asked || isTainted(steps);
}

/** Whether a stranger's text has come into the run anywhere. */
export function isTainted({ entries }: Pick<Steps, "entries">): boolean {
  return entries.some((entry) =>
    entry.type === "run.started"
      ? entry.request.payload !== undefined || Boolean(entry.request.values?.previous)
      : "untrusted" in entry && entry.untrusted
  );
}

function validArgs(tool: Tool, args: Args): unknown {
  const checked = checkArgs(tool, args);
  if ("problem" in checked) throw new ToolError(checked.problem);
  return checked.args;
}

function isHighRisk(tool: Tool, call: Call, valid: unknown): boolean {
  // A package's name reaches the index and its code gets run, so a person must have seen it.
  if (tool.name === "install_packages" && !call.planned) return true;
  return call.highRisk === true || tool.highRisk?.(valid) === true;
}
