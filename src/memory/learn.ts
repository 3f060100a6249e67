/** What a run leaves in memory. No model is asked. */
import { oneLine } from "../base/text.ts";
import type { Entry } from "../protocol/events.ts";
import { type RunView, titleOf } from "../protocol/run_view.ts";
import type { Run } from "../run/run.ts";
import { hasReadUntrusted } from "../run/untrusted.ts";
import { ANSWER, withoutAnswer } from "./recall.ts";
import { memoriesOfRun } from "./run_search.ts";
import { projectScope, secrecyOf } from "./store.ts";
import { recallTool, rememberTool } from "./tools.ts";

const LISTED = 8;

/** Called each time a run stops. A task's latest summary and lesson take the place of its earlier ones. */
export function learnFromRun(run: Run): void {
  const { view, steps: { entries }, service: { settings, clock } } = run;
  if (view.status !== "done" || settings.memory_tokens === 0 || !run.policy.remembered) return;
  if (hasReadUntrusted(entries)) return;

  const scope = view.project === undefined ? view.workspace : projectScope(view.project);
  const secrecy = secrecyOf(run.isLocalOnly());
  const common = { scope, secrecy, key: oneLine(titleOf(view), 300), run: view.id, at: clock.now() };
  const memories = memoriesOfRun(run);
  const lesson = lessonOfRepair(view, entries);
  if (lesson) memories.put({ ...common, kind: "lesson", text: lesson });

  // A summary that repeats a fact would keep it alive once it is corrected or forgotten.
  if (
    entries.some((entry) => entry.type === "tool.started" && [rememberTool.name, recallTool.name].includes(entry.tool))
  ) return;
  const summary = summaryOf(view, entries);
  const toldFacts = view.recalled.some(({ kind }) => kind === "fact");
  memories.put({ ...common, kind: "summary", text: toldFacts ? withoutAnswer(summary) : summary });
}

function summaryOf(view: RunView, entries: Entry[]): string {
  const tools = entries.flatMap((entry) =>
    entry.type === "tool.finished" && entry.outcome === "done" ? entry.tool : []
  );
  const listed = (label: string, names: string[]): string =>
    names.length > 0 ? ` ${label} ${oneLine([...new Set(names)].slice(0, LISTED).join(", "), 200)}.` : "";
  return `An earlier run had the task "${oneLine(titleOf(view), 300)}".` +
    listed("It used", tools) + listed("It changed", view.files.map(({ path }) => path)) +
    (view.stop?.answer ? ANSWER + oneLine(view.stop.answer, 400) : "");
}

/** What the audit found and how it was put right, if the run passed after a repair. */
function lessonOfRepair(view: RunView, entries: Entry[]): string | undefined {
  const repair = entries.findLast((entry) => entry.type === "repair.planned")?.repair;
  if (!repair || view.audit?.verdict !== "pass") return undefined;
  const findings = entries.flatMap((entry) =>
    entry.type === "audit.finished" && entry.verdict === "fail" ? entry.findings : []
  );
  // Arguments of other tools hold the result itself, which would be stale by the next time.
  const commands = entries.flatMap((entry) =>
    entry.type === "tool.started" && entry.node === repair.id && entry.tool === "shell" ? [entry.args.command] : []
  );
  return `A first try at "${oneLine(titleOf(view), 200)}" failed its audit. Avoid this: ` +
    oneLine([...new Set(findings)].join(" "), 400) +
    (commands.length > 0 ? ` The repair ran: ${oneLine(commands.slice(-2).join("; "), 200)}` : "");
}
