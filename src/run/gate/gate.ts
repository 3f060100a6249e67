/** Every tool call passes here: it is validated, held to the grant, approved if need be, run confined and recorded. */
import { DeniedError, ToolError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { excerpt, oneLine } from "../../base/text.ts";
import type { Args } from "../../protocol/conversation.ts";
import type { ToolResult } from "../../protocol/events.ts";
import { hasMask } from "../../secrets/redact.ts";
import { checkArgs } from "../../tools/spec.ts";
import { type Call, hasSideEffect, mayWrite, type Tool } from "../../tools/tool.ts";
import type { Run } from "../run.ts";
import { askToChangeUncopied, decideCall } from "./cards.ts";
import { shortened } from "./earlier_calls.ts";
import { invoke } from "./invoke.ts";
import { Writing } from "./writing.ts";

/**
 * Makes the call unless the journal has its result. Whatever the caller can put right is a failed result. It throws
 * only `Waiting`, an abort, a reached budget or a fault of the settings.
 */
export function callTool(run: Run, call: Call, fingerprint?: string): Promise<ToolResult> {
  return run.steps.step(call.key, () => passGate(run, call), fingerprint);
}

/** The work of `callTool`, for a caller that adds something to the same step. */
export async function passGate(run: Run, call: Call): Promise<ToolResult> {
  try {
    const tool = grantedTool(run, call);
    refuseMask(tool, call.args);
    const args = call.fill?.(call.args) ?? call.args;
    const input = validArgs(tool, args);
    const { decision, intent } = await decideCall(run, { call, tool, args, input });
    if ("outcome" in decision) return resultOfCall(call, settledBy(decision.outcome, args));

    const { args: approved, edits } = decision;
    await using writing = new Writing(run, tool);
    const product = await invoke(run, {
      call,
      tool,
      input: approved === args ? input : validArgs(tool, approved),
      notes: edits ? [`The user changed the arguments to ${JSON.stringify(approved)}`] : [],
      confine: (workspace) => writing.confine(workspace),
      async begin() {
        await writing.begin();
        const what = { node: call.node, tool: call.tool, args: shortened(approved) };
        await run.steps.record(intent, { type: "tool.started", ...what, sideEffect: hasSideEffect(tool, input) });
      },
    });
    const omitted = writing.refused(product);
    if (omitted.length > 0) await askToChangeUncopied(run, { call, intent, args: approved, omitted });
    return resultOfCall(call, { edits, ...product });
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    return resultOfCall(call, { outcome: error instanceof DeniedError ? "denied" : "failed", error: error.message });
  }
}

export function resultOfCall(
  { node, tool }: Pick<Call, "node" | "tool">,
  result: Partial<ToolResult> & Pick<ToolResult, "outcome">,
): ToolResult {
  return { type: "tool.finished", node, tool, ms: 0, output: "", ...result };
}

/** What went wrong in a call, with the part of its output that is likely to say why. */
export function describeError({ service }: Run, { error, stderr, output }: ToolResult): string {
  const detail = service.redactor.text(stderr ?? output).trim();
  return [error, excerpt(detail, 1500)].filter(Boolean).join("\n");
}

function grantedTool(run: Run, call: Call): Tool {
  const granted = run.planned.grant.tools;
  const allowed = call.allowed?.filter((name) => granted.includes(name)) ?? granted;
  const tool = run.service.tools.get(call.tool);
  const choices = allowed.length > 0 ? `The tools here are ${allowed.join(", ")}.` : "This step has no tools.";
  if (!tool) throw new ToolError(`There is no tool "${call.tool}".${didYouMean(call.tool, allowed) || ` ${choices}`}`);
  if (tool.effect === "write" && run.options.readOnly) {
    throw new DeniedError(`${tool.name} is not allowed: the run is read-only (--read-only).`);
  }
  if (allowed.includes(tool.name) || call.widens) return tool;
  throw new DeniedError(`${tool.name} is not granted. ${tool.howToGrant ?? choices}`);
}

function refuseMask(tool: Tool, args: Args): void {
  if (!mayWrite(tool) || !hasMask(JSON.stringify(args))) return;
  throw new ToolError(
    "The arguments hold a [redacted:…] mask, which would overwrite the real secret. Leave that part untouched.",
  );
}

function validArgs(tool: Tool, args: Args): unknown {
  const checked = checkArgs(tool, args);
  if ("problem" in checked) throw new ToolError(checked.problem);
  return checked.args;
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
