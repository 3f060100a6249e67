/** A tool's result as a model reads it. Long output is cut to its head and tail, with a file to read the rest from. */
import type { Aids } from "../../protocol/aids.ts";
import { count, excerpt, withoutLastNewline } from "../../protocol/text.ts";
import type { ToolResult } from "../../tools/gate.ts";
import { markUntrusted } from "../prompts.ts";
import type { Run } from "../run.ts";

export function reportOf(run: Run, aids: Aids, original: ToolResult, warning?: string): string {
  const { outcome, output, stderr, error, notes = [], file, untrusted } = run.core.redactor.value(original);
  if (outcome === "skipped") return "The user skipped this call. Do not try it another way.";
  const max = run.view.limits.toolOutputChars;
  const said = [
    excerpt(summarise(output, aids.summaryLines, file), max, file),
    stderr && `stderr: ${excerpt(summarise(stderr, aids.summaryLines), max / 2)}`,
    error && `Error: ${error}`,
  ].filter(Boolean).join("\n");
  const text = said && untrusted ? markUntrusted(said) : said || "Done. There was no output.";
  return [text, ...notes, warning].filter(Boolean).join("\n");
}

export function isCut(run: Run, aids: Aids, output: string): boolean {
  return output.length > run.view.limits.toolOutputChars || summarise(output, aids.summaryLines) !== output;
}

function summarise(text: string, max?: number, file?: string): string {
  if (max === undefined) return text;
  const lines = withoutLastNewline(text).split("\n");
  if (lines.length <= max) return text;
  const head = Math.floor(max / 2);
  const gap = `[… ${count(lines.length - max, "line")} cut${file ? `; all of it is in ${file}` : ""} …]`;
  return [...lines.slice(0, head), gap, ...lines.slice(head - max)].join("\n");
}
