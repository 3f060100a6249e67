/** Text from outside may hold instructions, which a model must not take for the user's. */
import type { Entry } from "../protocol/events.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Tools } from "../tools/tool.ts";
import { givenPlan, type Task } from "./task.ts";

/** The text cannot close the mark early. */
export function markUntrusted(text: string): string {
  return `<untrusted>\n${text.replace(/<(?=\s*\/?\s*untrusted)/gi, "&lt;")}\n</untrusted>`;
}

/** Marks text about the run as a whole, once any of its nodes has handled untrusted text. */
export function markIfUntrusted({ nodes }: RunView, text: string): string {
  return [...nodes.values()].some((node) => node.untrusted) ? markUntrusted(text) : text;
}

/** Whether untrusted text has come into the run anywhere. */
export function hasReadUntrusted(entries: Entry[]): boolean {
  return entries.some((entry) =>
    entry.type === "run.started"
      ? entry.request.payload !== undefined ||
        Object.entries(entry.request.values ?? {}).some(([name, value]) => name.startsWith("previous") && value)
      : "untrusted" in entry && entry.untrusted
  );
}

/** Whether any file or output has come into the run, trusted or not. A tool that only stores has nothing to tell. */
export function hasRead(entries: Entry[], tools: Tools): boolean {
  return hasReadUntrusted(entries) ||
    entries.some((entry) =>
      entry.type === "workspace.surveyed"
        ? entry.hasRead
        : entry.type === "files.read"
        ? entry.text !== undefined
        : entry.type === "tool.finished" && !tools.get(entry.tool)?.instructs
    );
}

/** Whether at least half of the text's words are in the task, or in the plan that came with it. */
export function isTakenFrom(task: Task, text: string): boolean {
  const given = `${task.text} ${JSON.stringify(givenPlan(task))}`.toLowerCase();
  const words = text.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? [];
  return 2 * words.filter((word) => given.includes(word)).length >= words.length;
}
