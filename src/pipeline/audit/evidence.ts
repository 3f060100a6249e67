/** What the auditor reads: the task, what the journal shows was done, and what is in the files now. */
import { withoutMovedAway } from "../../protocol/describe_entry.ts";
import type { Entry } from "../../protocol/events.ts";
import { isToolNode } from "../../protocol/plan.ts";
import { count, excerpt, paragraphs } from "../../protocol/text.ts";
import type { Execution } from "../execution.ts";
import { markIfTainted } from "../prompts.ts";
import { peekFile } from "../surroundings/peek.ts";
import type { Survey } from "../surroundings/survey.ts";
import { type CheckResult, workSpans } from "./checks.ts";

const MOST_CALLS = 40;
const MOST_FILES = 12;

export async function gatherEvidence(
  execution: Execution,
  { answer, checks, maxChars }: { answer: string; checks: CheckResult[]; maxChars: number },
): Promise<string> {
  const { run, planned } = execution;
  const { request, nodes, messages } = run.view;
  const share = (part: number): number => Math.floor(maxChars * part);
  const cut = (text: string, part: number): string => excerpt(run.core.redactor.text(text), share(part));
  const mark = (text: string): string => markIfTainted(run.view, text);
  const prompts = planned.origin === "user"
    ? planned.plan.nodes.flatMap((node) => isToolNode(node) ? [] : node.prompt)
    : [];
  const skipped = [...nodes.values()].filter((node) => node.status === "skipped").map(({ node }) => node.id);
  return paragraphs(
    `# Task\n${cut([request.task ?? planned.plan.goal, ...prompts, ...messages].join("\n"), 0.15)}`,
    `# Before the work\n${cut(run.steps.peek<Survey>("survey")?.text ?? "(not looked at)", 0.1)}`,
    `# Tool calls\n${mark(callsIn(run.steps.entries, share(0.3)) || "(none)")}`,
    skipped.length > 0 && `Steps that were skipped: ${skipped.join(", ")}`,
    `# Changed files\n${mark(await changedFiles(execution, share(0.25)) || "(none)")}`,
    checks.length > 0 &&
      `# Checks that passed\n${cut(checks.map(({ check }) => JSON.stringify(check)).join("\n"), 0.05)}`,
    `# The agent's answer\n${mark(cut(answer, 0.15))}`,
  );
}

function callsIn(entries: Entry[], maxChars: number): string {
  const argsByCall = new Map(
    entries.flatMap((entry) =>
      entry.type === "tool.started" ? [[entry.key?.replace(/\/intent\/\d+$/, ""), entry.args] as const] : []
    ),
  );
  const calls = entries.flatMap((entry) => entry.type === "tool.finished" && entry.node !== undefined ? [entry] : []);
  const shown = calls.slice(-MOST_CALLS);
  const each = Math.floor(maxChars / shown.length);
  return paragraphs(
    calls.length > shown.length && `(${calls.length - shown.length} earlier calls are not shown)`,
    ...shown.map(({ key, tool, outcome, output, stderr, error, notes = [] }) => {
      const said = [output.trimEnd(), stderr?.trimEnd(), error, ...notes].filter(Boolean).join("\n");
      const args = excerpt(JSON.stringify(argsByCall.get(key) ?? {}), Math.floor(each / 2));
      return `${tool} ${args}\n${outcome}: ${excerpt(said, Math.max(Math.floor(each / 2), each - args.length))}`;
    }),
  );
}

async function changedFiles(execution: Execution, maxChars: number): Promise<string> {
  const { run, gate } = execution;
  const all = withoutMovedAway(await run.spans.files(workSpans(execution)));
  const files = all.filter(({ from }) => !from);
  const moves = all.flatMap(({ from, path }) => from ? `${from} -> ${path}` : []);
  const shown = files.slice(0, MOST_FILES);
  const each = Math.floor(maxChars / (shown.length + Math.sign(moves.length)));
  const parts: string[] = [];
  for (const { path, change } of shown) {
    const content = await peekFile(await gate.workspace(), run.core.redactor, path, each);
    parts.push(`${path} (${change})${content === undefined ? "" : `:\n${content}`}`);
  }
  const others = files.slice(MOST_FILES).map(({ path, change }) => `${path} (${change})`).join(", ");
  return paragraphs(
    ...parts,
    others && `Also: ${excerpt(others, 1000)}`,
    moves.length > 0 && `${count(moves.length, "file")} moved, unchanged:\n${excerpt(moves.join("\n"), each)}`,
  );
}
