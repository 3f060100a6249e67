/** Joins the search by words with that by meaning. */
import type { Memories, StoredMemory, View } from "../store/memories.ts";
import { MemoryIndex } from "../store/memory_index.ts";
import { dot, nearest } from "./vectors.ts";
import { matchWords } from "./words.ts";

/** How many of each search's best get an exact score. */
const BY_WORDS = 100;
const BY_MEANING = 400;
/** What having all of the query's words adds to the cosine. Joining by rank would let one stray word outvote the meaning. */
const WORDS_WEIGHT = 0.3;
/** Under this cosine, a memory that shares no word with the query is unrelated. */
const RELATED = 0.25;

/** A query's vector, of unit length. */
export interface Meaning {
  model: string;
  vector: Float32Array;
}

export interface Query {
  text: string;
  meaning?: Meaning;
  limit: number;
}

/** The best first. What an undone run did is left out, since it is no longer so. */
export function search(memories: Memories, view: View, { text, meaning, limit }: Query): StoredMemory[] {
  const index = new MemoryIndex(memories, view);
  const shares = matchWords(index, text, Math.max(BY_WORDS, limit));
  const cosines = new Map<number, number>();
  if (meaning) {
    const { model, vector: query } = meaning;
    const near = nearest(index.codes(model), query, Math.max(BY_MEANING, limit));
    for (const { n, vector } of index.vectors(model, [...near, ...shares.keys()])) cosines.set(n, dot(query, vector));
  }

  const scores = new Map([...cosines].filter(([, cosine]) => cosine >= RELATED));
  // The words of a memory that has no vector yet stand in for its meaning.
  for (const [n, share] of shares) scores.set(n, (cosines.get(n) ?? share) + WORDS_WEIGHT * share);
  const order = (a: number, b: number): number => scores.get(b)! - scores.get(a)! || b - a;
  return memories.numbered([...scores.keys()].sort(order).slice(0, limit + BY_WORDS))
    .filter(({ kind, undone }) => !(kind === "summary" && undone))
    .sort((a, b) => order(a.n, b.n))
    .slice(0, limit);
}
