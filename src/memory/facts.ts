import { InputError, NotFoundError } from "../protocol/errors.ts";
import { count, oneLine } from "../protocol/text.ts";
import type { Memories, NewMemory, StoredMemory, View } from "../store/memories.ts";

const MAX_FACT_CHARS = 1000;

export function findMemory(memories: Memories, id: string, view: View): StoredMemory {
  const found = memories.get(id, view);
  if (!found) throw new NotFoundError(`There is no memory "${oneLine(id, 40)}".`);
  return found;
}

/** A correction takes the place of the memory that it `replaces`, with that one's scope, and is at least as secret. */
export function addFact(
  memories: Memories,
  view: View,
  fact: Omit<NewMemory, "kind">,
  replaces?: string,
): { id: string; replaced?: StoredMemory } {
  const text = fact.text.replace(/[\s\p{Cc}]+/gu, " ").trim().toWellFormed();
  if (!text) throw new InputError("There is nothing to remember: the text is empty.");
  if (text.length > MAX_FACT_CHARS) {
    throw new InputError(`A fact may have ${count(MAX_FACT_CHARS, "character")}. Split this one into several.`);
  }
  return memories.database.transaction(() => {
    const replaced = replaces === undefined ? undefined : findMemory(memories, replaces, view);
    if (replaced) memories.forget(replaced.id);
    const secrecy = Math.max(fact.secrecy, replaced?.kind === "fact" ? replaced.secrecy : 0);
    return {
      id: memories.put({ ...fact, kind: "fact", text, secrecy, scope: replaced?.scope ?? fact.scope }),
      replaced,
    };
  });
}
