/** What a run may see of memory, and what it leaves there. No model is asked. */
import type { Entry } from "../protocol/events.ts";
import { type RunView, titleOf } from "../protocol/run_view.ts";
import { oneLine } from "../protocol/text.ts";
import type { FailedCall, Fix } from "../store/fixes.ts";
import { EVERYWHERE, type Kind, projectScope, SECRECY, type View } from "../store/memories.ts";

const ANSWER = "\nIts answer then: ";
const LISTED = 8;

export function secrecyOf(localOnly: boolean): number {
  return localOnly ? SECRECY.local : SECRECY.open;
}

export function viewOf({ project, workspace }: RunView, localOnly: boolean, kinds: readonly Kind[]): View {
  const scopes = [EVERYWHERE, workspace, ...project === undefined ? [] : [projectScope(project)]];
  return { scopes, secrecy: secrecyOf(localOnly), kinds };
}

export function summaryOf(view: RunView, entries: Entry[]): string {
  const tools = entries.flatMap((entry) =>
    entry.type === "tool.finished" && entry.outcome === "done" ? entry.tool : []
  );
  const listed = (label: string, names: string[]): string =>
    names.length > 0 ? ` ${label} ${oneLine([...new Set(names)].slice(0, LISTED).join(", "), 200)}.` : "";
  return `An earlier run had the task "${oneLine(titleOf(view), 300)}".` +
    listed("It used", tools) + listed("It changed", view.files.map(({ path }) => path)) +
    (view.stop?.answer ? ANSWER + oneLine(view.stop.answer, 400) : "");
}

/** A model that is shown the old answer to its task is tempted to give it again. */
export function withoutAnswer(summary: string): string {
  return summary.split(ANSWER)[0] ?? "";
}

/** What the audit found and how it was put right, if the run passed after a repair. */
export function lessonOfRepair(view: RunView, entries: Entry[]): string | undefined {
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

export function lessonOfFix(task: string, { tool, args, error }: FailedCall, fix: Fix): string {
  const shown = (value: unknown): string => oneLine(JSON.stringify(value), 200);
  const installing = fix.install ? `, after installing ${shown(fix.install)}` : "";
  return `In "${oneLine(task, 100)}", ${tool} ${shown(args)} failed: ${oneLine(error, 150)} ` +
    `What worked was ${shown(fix.args)}${installing}.`;
}
