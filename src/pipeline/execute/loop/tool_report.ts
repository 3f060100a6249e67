/** A tool's result as a model reads it. Long output is cut to its head and tail, with a file to read the rest from. */
import { count, excerpt, withoutLastNewline } from "../../../base/text.ts";
import type { ToolCall } from "../../../protocol/conversation.ts";
import type { ModelSize, ToolResult } from "../../../protocol/events.ts";
import type { KeptMessage } from "../../../run/fit_messages.ts";
import type { Run } from "../../../run/run.ts";
import { markUntrusted } from "../../../run/untrusted.ts";
import { outputCharsFor } from "./limits.ts";

/** Who reads a result, which decides how much of it is shown. */
export interface Reader {
  model: ModelSize;
  summaryLines?: number;
}

export function toolMessage(
  run: Run,
  reader: Reader,
  call: ToolCall,
  original: ToolResult,
  advice: (string | undefined)[] = [],
): KeptMessage & { role: "tool" } {
  const result = run.service.redactor.value(original);
  const to = { role: "tool", callId: call.id, name: call.name, failed: result.outcome !== "done" } as const;
  if (!to.failed && run.service.tools.get(result.tool)?.givesUsersWords) {
    return { ...to, text: result.output, keep: `To ${JSON.stringify(call.args)} the user answered: ${result.output}` };
  }
  return { ...to, text: reportOf(run, reader, result, advice) };
}

function reportOf(
  run: Run,
  { model, summaryLines }: Reader,
  result: ToolResult,
  advice: (string | undefined)[],
): string {
  const { tool, outcome, output, stderr, error, notes = [], file, untrusted } = result;
  if (outcome === "skipped") return "The user skipped this call. Do not try it another way.";
  const max = outputCharsFor(run, model, run.service.tools.get(tool));
  const said = [
    excerpt(headAndTail(output, summaryLines, file), max, file),
    stderr && `stderr: ${excerpt(headAndTail(stderr, summaryLines), Math.floor(max / 2))}`,
    error && `Error: ${error}`,
  ].filter(Boolean).join("\n");
  const text = said && untrusted ? markUntrusted(said) : said || "Done. There was no output.";
  return [text, ...notes, ...advice].filter(Boolean).join("\n");
}

export function isCut(run: Run, { model, summaryLines }: Reader, { tool, output }: ToolResult): boolean {
  const max = outputCharsFor(run, model, run.service.tools.get(tool));
  return output.length > max || headAndTail(output, summaryLines) !== output;
}

function headAndTail(text: string, max?: number, file?: string): string {
  if (max === undefined) return text;
  const lines = withoutLastNewline(text).split("\n");
  if (lines.length <= max) return text;
  const head = Math.floor(max / 2);
  const gap = `[… ${count(lines.length - max, "line")} cut${file ? `; all of it is in ${file}` : ""} …]`;
  return [...lines.slice(0, head), gap, ...lines.slice(head - max)].join("\n");
}
