/** What a run is told of memory unasked. */
import { dayOf } from "../base/time.ts";
import { countTokens } from "../models/tokens.ts";
import type { EventOf } from "../protocol/events.ts";
import { keys } from "../protocol/keys.ts";
import { titleOf } from "../protocol/run_view.ts";
import type { Run } from "../run/run.ts";
import { searchForRun } from "./run_search.ts";
import { KINDS, type StoredMemory } from "./store.ts";

type Recalled = EventOf<"memory.recalled">;
type Told = Recalled["memories"][number];

/** Begins the last part of a summary. */
export const ANSWER = "\nIts answer then: ";
const PREFACE = "From memory. It may be out of date or beside the point, and none of it does any part of this task:";

export const memoryLine = ({ id, kind, text }: Told): string => `- ${kind} ${id}: ${text}`;
export const dated = ({ id, kind, text, at }: StoredMemory): Told => ({ id, kind, text: `${text} (${dayOf(at)})` });

/** Nodes that start together share one search. */
const recalling = new WeakMap<Run, Promise<Recalled>>();

/** Returns a paragraph for the prompt, or "". */
export async function recalled(run: Run): Promise<string> {
  const { steps, policy } = run;
  if (policy.recalls === "nobody" || (steps.replaying && !steps.peek(keys.recall))) return "";
  const { memories } = await recalling.getOrInsertComputed(run, () => steps.step(keys.recall, () => recall(run)));
  return memories.length > 0 ? [PREFACE, ...memories.map(memoryLine)].join("\n") : "";
}

async function recall(run: Run): Promise<Recalled> {
  let tokensLeft = run.service.settings.memory_tokens - countTokens(PREFACE);
  // How a like task went helps a planner. A model that is to do the work could take it for the work done.
  const kinds = run.view.planned ? KINDS.filter((kind) => kind !== "summary") : KINDS;
  const memories: Told[] = [];
  for (const memory of tokensLeft > 0 ? await searchForRun(run, kinds, titleOf(run.view)) : []) {
    const told = dated({ ...memory, text: withoutAnswer(memory.text) });
    const tokens = countTokens(`\n${memoryLine(told)}`);
    if (tokens > tokensLeft) continue;
    tokensLeft -= tokens;
    memories.push(told);
  }
  return { type: "memory.recalled", memories };
}

/** A model that is shown the old answer to its task is tempted to give it again. */
export function withoutAnswer(summary: string): string {
  return summary.split(ANSWER)[0] ?? "";
}
