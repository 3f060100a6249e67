/** What a run is told of memory unasked, and what its tools can do with it. */
import { addFact } from "../../memory/facts.ts";
import { secrecyOf, viewOf, withoutAnswer } from "../../memory/of_run.ts";
import { countTokens } from "../../models/tokens.ts";
import { DeniedError, InputError, ToolError } from "../../protocol/errors.ts";
import type { EventOf } from "../../protocol/events.ts";
import { titleOf } from "../../protocol/run_view.ts";
import { dayOf } from "../../protocol/time.ts";
import { EVERYWHERE, type Kind, KINDS, Memories, projectScope, type StoredMemory } from "../../store/memories.ts";
import type { Call } from "../../tools/gate.ts";
import type { Memory } from "../../tools/memory.ts";
import type { Run } from "../run.ts";

type Recalled = EventOf<"memory.recalled">;
type Told = Recalled["memories"][number];

const KEY = "recall";
const PREFACE = "From memory. It may be out of date or beside the point, and none of it does any part of this task:";

const lineOf = ({ id, kind, text }: Told): string => `- ${kind} ${id}: ${text}`;
const dated = ({ id, kind, text, at }: StoredMemory): Told => ({ id, kind, text: `${text} (${dayOf(at)})` });

export function memoryFor(run: Run, call: Call): Memory {
  const { store, redactor, clock } = run.core;
  const { id, user, project, request } = run.view;
  return {
    remember(text, replaces): string {
      // Its gate cannot tell whether a stranger's text came into its parent.
      if (request.delegated) throw new DeniedError("A sub-agent cannot remember. Put the fact in your answer.");
      const localOnly = run.isLocalOnly();
      const scope = project === undefined ? EVERYWHERE : projectScope(project);
      const fact = { text: redactor.text(text), scope, secrecy: secrecyOf(localOnly), run: id, at: clock.now() };
      try {
        const added = addFact(new Memories(store.database, user), viewOf(run.view, localOnly, KINDS), fact, replaces);
        return `Remembered as ${added.id}.${added.replaced ? ` It replaces: ${added.replaced.text}` : ""}`;
      } catch (error) {
        throw error instanceof InputError ? new ToolError(error.message) : error;
      }
    },
    async recall(query): Promise<string> {
      const found = await find(run, KINDS, query, call.node);
      return found.map(dated).map(lineOf).join("\n") || "Nothing is remembered about that.";
    },
  };
}

/** Nodes that start together share one search. */
const recalling = new WeakMap<Run, Promise<Recalled>>();

/** The step "recall": a memory.recalled event. Returns a paragraph for the prompt, or "". */
export async function recalled(run: Run): Promise<string> {
  const { steps, view: { request } } = run;
  if (request.aids === false || request.mock || steps.replaying && !steps.peek(KEY)) return "";
  if (!recalling.has(run)) recalling.set(run, steps.step(KEY, () => recall(run)));
  const { memories } = await recalling.get(run)!;
  return memories.length > 0 ? [PREFACE, ...memories.map(lineOf)].join("\n") : "";
}

async function recall(run: Run): Promise<Recalled> {
  let room = run.core.settings.memory_tokens - countTokens(PREFACE);
  // How a like task went helps a planner. A model that is to do the work could take it for the work done.
  const kinds = run.view.planned ? KINDS.filter((kind) => kind !== "summary") : KINDS;
  const memories: Told[] = [];
  for (const memory of room > 0 ? await find(run, kinds, titleOf(run.view)) : []) {
    const told = dated({ ...memory, text: withoutAnswer(memory.text) });
    const tokens = countTokens(`\n${lineOf(told)}`);
    if (tokens > room) continue;
    room -= tokens;
    memories.push(told);
  }
  return { type: "memory.recalled", memories };
}

async function find(run: Run, kinds: readonly Kind[], query: string, node?: string): Promise<StoredMemory[]> {
  const memories = new Memories(run.core.store.database, run.view.user);
  const view = viewOf(run.view, run.isLocalOnly(), kinds);
  if (memories.count(view) === 0) return [];
  return await (await import("./memory_search.ts")).searchFor(run, memories, view, query, node);
}
