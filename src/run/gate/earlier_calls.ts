/** What has happened in a run that makes a call need a card which it would not need otherwise. */
import type { Args } from "../../protocol/conversation.ts";
import { type CallKey, callOfIntent, type StepKey } from "../../protocol/keys.ts";
import { excerpt } from "../../base/text.ts";
import type { Call, Tool } from "../../tools/tool.ts";
import type { Run } from "../run.ts";
import { topRun } from "./writing.ts";

export const JOURNALED_CHARS = 200_000;

/** The cards on which "skip" refuses a call. */
const CALL_CARDS = ["high-risk", "no-copy", "unknown-outcome"];

/** Arguments can hold a whole output of another node, and journals are kept for good. */
export function shortened(args: Args): Args {
  const shorten = (value: unknown): unknown => typeof value === "string" ? excerpt(value, JOURNALED_CHARS) : value;
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [name, shorten(value)]));
}

/** Whether the last call with these arguments was cut short, so that it may have done its work already. */
export function repeatsCutShortCall({ steps }: Run, call: Call, tool: Tool, args: Args): boolean {
  if (!steps.ofType("tool.finished").some(({ cutShort }) => cutShort)) return false;
  const work = ({ timeout: _, ...rest }: Args): string => JSON.stringify(Object.entries(rest).sort());
  const wanted = work(shortened(args));
  const last = steps.ofType("tool.started").findLast(({ key = "" }) => {
    const began = steps.taken(key as StepKey<"tool.started">);
    return began && began.tool === call.tool && callOfIntent(key) !== call.key && work(began.args) === wanted;
  });
  if (!last?.key || !steps.taken(callOfIntent(last.key) as CallKey)?.cutShort) return false;
  // A model that has just seen its command time out can look at what it did. After a resume it starts afresh.
  const isInformed = tool.effect === "execute" && call.generated && !call.planned;
  return !isInformed || steps.ofType("run.resumed").some(({ seq, from }) => seq > last.seq && from !== "waiting");
}

/** Whether a command could do what the user has refused. One that they wrote themselves is no way round. */
export function mayDefyRefusal(run: Run, call: Call, tool: Tool): boolean {
  if (tool.effect !== "execute" || !call.generated) return false;
  return topRun(run).steps.ofType("approval.answered")
    .some(({ decision, kind }) => decision === "skip" && CALL_CARDS.includes(kind));
}
