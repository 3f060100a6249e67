/** What the auditor reads: the task, the changes to files, the calls in the journal, and the answer. */
import { excerpt, paragraphs } from "../../base/text.ts";
import type { AuditReading, Entry } from "../../protocol/events.ts";
import { callOfIntent, keys } from "../../protocol/keys.ts";
import { isSilent, isToolNode } from "../../protocol/plan.ts";
import type { Run } from "../../run/run.ts";
import { markIfUntrusted } from "../../run/untrusted.ts";
import { changesOf } from "./changes.ts";
import type { CheckResult } from "./checks.ts";
import { charsOf, EvidencePager, type EvidencePart, indexOfPages } from "./pages.ts";

const LEAST_PAGE_CHARS = 1000;

type Evidence = { text: string } & Omit<AuditReading, "auditors">;

export function pageName(round: number, page: number): string {
  return `audit-${round}-page-${page}.txt`;
}

export async function gatherEvidence(
  run: Run,
  { round, answer, checks, maxChars }: { round: number; answer: string; checks: CheckResult[]; maxChars: number },
): Promise<Evidence> {
  const { view, steps, service: { redactor } } = run;
  const mark = (text: string): string => markIfUntrusted(view, text);
  const aside = (text: string): string => excerpt(redactor.text(text), Math.floor(maxChars * 0.05));
  const whole = (name: string, text: string): EvidencePart => ({ name, text: redactor.text(text), required: true });
  const { list, diffs, opaque } = await changesOf(run);
  const calls = [...filesShownIn(steps.entries), ...callsIn(steps.entries)];
  const [needed, optional] = [diffs.filter((diff) => diff.required), diffs.filter((diff) => !diff.required)];

  const pager = new EvidencePager();
  let left = Math.floor(maxChars * 0.9);
  function fit(parts: EvidencePart[], keptBack: number): string[] {
    const texts = pager.fit(parts, left - keptBack);
    left -= texts.join("").length;
    return texts;
  }
  const keptFor = (parts: EvidencePart[], share: number): number => Math.min(charsOf(parts), Math.floor(left * share));
  const frame = [whole("the task", taskOf(run)), whole("the list of changes", list), whole("the answer", answer)];
  const [task, listed = "", said = ""] = fit(frame, keptFor([...needed, ...calls], 0.3));
  const shownDiffs = fit(needed, keptFor(calls, 0.3));
  // The last calls say the most about the result, so the first are left out.
  const shownCalls = fit(calls.toReversed(), 0).reverse();
  shownDiffs.push(...fit(optional, 0));

  const pages = pager.pages(Math.max(LEAST_PAGE_CHARS, Math.floor(maxChars / 2)));
  for (const [index, page] of pages.entries()) run.storeText(pageName(round, index + 1), mark(page.text));
  const skipped = [...view.nodes.values()].filter((node) => node.status === "skipped").map(({ node }) => node.id);
  const text = paragraphs(
    `# Task\n${task}`,
    `# Before the work\n${aside(steps.peek(keys.context)?.text ?? "(not looked at)")}`,
    `# Changed files\n${mark(listed)}`,
    diffs.length > 0 && `# Diff\n${mark(shownDiffs.join(""))}`,
    `# Tool calls\n${calls.length > 0 ? mark(paragraphs(...shownCalls)) : "(none)"}`,
    skipped.length > 0 && `Steps that were skipped: ${skipped.join(", ")}`,
    checks.length > 0 && `# Checks that passed\n${aside(checks.map(({ check }) => JSON.stringify(check)).join("\n"))}`,
    `# The agent's answer\n${mark(said)}`,
    isSilent(answer) && "A repeated task answers [SILENT] when it has nothing new to tell. Judge whether that is so.",
    pages.length > 0 &&
      "# What did not fit\nRead it with read_evidence. Your pass counts only if you have read each required page.\n" +
        mark(indexOfPages(pages)),
    opaque.length > 0 && "Your pass counts only if you have read, with read_file, each file that no diff can show.",
  );
  return { text, pages: pages.length, required: pages.filter((page) => page.required).length, opaque };
}

function taskOf({ task, policy, planned: { plan }, view }: Run): string {
  const prompts = policy.handWritten ? plan.nodes.flatMap((node) => isToolNode(node) ? [] : node.prompt) : [];
  return [task.text ?? plan.goal, ...prompts, ...view.messages].join("\n");
}

function callsIn(entries: Entry[]): EvidencePart[] {
  const argsByCall = new Map(
    entries.flatMap((entry) =>
      entry.type === "tool.started" ? [[callOfIntent(entry.key ?? ""), entry.args] as const] : []
    ),
  );
  const calls = entries.flatMap((entry) => entry.type === "tool.finished" && entry.node !== undefined ? [entry] : []);
  return calls.map(({ key, tool, outcome, output, stderr, error, notes = [] }, index) => {
    const said = [output.trimEnd(), stderr?.trimEnd(), error, ...notes].filter(Boolean).join("\n");
    const args = JSON.stringify(argsByCall.get(key ?? "") ?? {});
    return { name: `call ${index + 1}`, text: `${index + 1}. ${tool} ${args}\n${outcome}: ${said}`, required: false };
  });
}

/** A small model is shown files in place of reading them with a tool. */
function filesShownIn(entries: Entry[]): EvidencePart[] {
  return entries.flatMap((entry) =>
    entry.type === "files.read" && entry.text
      ? { name: "the files that were read", text: `The agent was shown:\n${entry.text}`, required: false }
      : []
  );
}
