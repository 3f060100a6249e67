/** Describes runs for a phone's screen. A command with an underscore before its argument can be tapped. */
import { describeChanges, describeEnding, otherFindings, STATUS_LOOKS } from "../protocol/describe_entry.ts";
import type { FileChange } from "../protocol/events.ts";
import type { RunView } from "../protocol/run_view.ts";
import { clip } from "../base/text.ts";

const SHOWN_FILES = 15;
const SHOWN_NODES = 5;
const LINE_CHARS = 1000;

/** A run that is `queued` to go on still has the status that it stopped with. */
export function statusText(view: RunView, queued = false): string {
  const { id, status, stage, nodes } = view;
  if (queued && status !== "done") return `● queued · run ${id}\n/cancel_${id}`;
  if (status !== "running") return `${STATUS_LOOKS[status].mark} ${status} · run ${id}`;
  const all = [...nodes.values()];
  const finished = all.filter(({ finishedAt }) => finishedAt !== undefined).length;
  const atWork = all.length > 1 ? all.filter(({ status }) => status === "running").slice(0, SHOWN_NODES) : [];
  return [
    `● ${stage ?? "queued"}${all.length > 1 ? `, ${finished} of ${all.length} steps` : ""} · run ${id}`,
    ...atWork.map(({ node }) => `${STATUS_LOOKS.running.mark} ${node.id}`),
    `/cancel_${id}`,
  ].join("\n");
}

export function fileLines(files: FileChange[]): string[] {
  return describeChanges(files, SHOWN_FILES).map(({ text }) => text);
}

/** What follows the answer. */
export function outcomeText(view: RunView): string {
  const { id, status, stop, files } = view;
  const next = [
    status !== "done" && !stop?.badInput && `/resume_${id}${status === "budget" ? " USD (the new total)" : ""}`,
    files.length > 0 && `/undo_${id}`,
  ];
  return [
    ...fileLines(files),
    ...[stop?.error ?? [], otherFindings(view)].flat().map((problem) => clip(problem, LINE_CHARS)),
    describeEnding(view).text,
    ...next.filter(Boolean),
  ].join("\n");
}
