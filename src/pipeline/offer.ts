/** Which tools a model is shown. Each schema costs tokens in every request, and distracts a small model. */
import type { ToolCall, ToolSpec } from "../protocol/conversation.ts";
import type { PromptNode } from "../protocol/plan.ts";
import { signatureOf, specOf, type Tools } from "../tools/registry.ts";

/** Tools that few tasks need, and the words that hint at them. */
const OCCASIONAL: Record<string, RegExp> = {
  convert_units: /\b(convert|units?)\b/i,
  regex_extract: /\b(regex|pattern|extract)/i,
  repair_json: /\bjson\b/i,
  think: /\b(think|reason)\b/i,
  draft_email: /\b(e-?mail|mail|eml)\b/i,
};

/** A call for the gate or, with `answer`, one that the offer has answered itself. */
export type Resolved = ToolCall & { answer?: string };

export interface Offer {
  specs: ToolSpec[];
  resolve(call: ToolCall): Resolved;
}

/** A node that names its tools is shown them all. One that is not shown can still be called. */
export function offerFor(tools: Tools, allowed: string[], node: PromptNode): Offer {
  const shown = node.tools ? allowed : allowed.filter((name) => OCCASIONAL[name]?.test(node.prompt) ?? true);
  return { specs: shown.flatMap((name) => tools.get(name) ?? []).map(specOf), resolve: (call) => call };
}

/** The planner's list of tools. */
export function catalogueFor(tools: Tools, _task: string): string {
  return [...tools.values()].map((tool) => `- ${signatureOf(tool)}: ${tool.description}`).join("\n");
}
