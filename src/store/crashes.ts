import type { Entry, EventOf } from "../protocol/events.ts";

/** Ends the journal of a run whose process died. Stored journals are matched against its text, so do not reword it. */
export const CRASH: EventOf<"run.stopped"> = {
  type: "run.stopped",
  status: "interrupted",
  early: true,
  error: "Its process died.",
};

/** How many times the run has crashed since it last stopped for any other reason. */
export function consecutiveCrashes(entries: Entry[]): number {
  const stops = entries.filter((entry) => entry.type === "run.stopped");
  const lastOther = stops.findLastIndex(({ status, error }) => status !== CRASH.status || error !== CRASH.error);
  return stops.length - 1 - lastOther;
}
