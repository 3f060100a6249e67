/** Joins the search by words with that by meaning. */
import type { MemoryIndex } from "./search_index.ts";
import type { StoredMemory } from "./store.ts";
import { dot, nearest } from "./vectors.ts";

/** How many of each search's best get an exact score. */
const BY_WORDS = 100;
const BY_MEANING = 400;
/** What having all of the query's words adds to the cosine. Joining by rank would let one stray word outvote the meaning. */
const WORDS_WEIGHT = 0.3;
/** Under this cosine, a memory that shares no word with the query is unrelated. */
const RELATED = 0.25;

const MAX_WORDS = 48;
/** How many matches are scored. Commoner words are left out to stay under it; they say the least. */
const SCANNED = 15_000;

const STOP_WORDS = new Set(
  `a about after all also am an and any are as at be been before but by can could d did do does for from get had has have
  he her him his how i if in into is it its just ll m me my no not of on or our out please re s she should so some t than
  that the their them then there these they this to too up us ve was we were what when where which who whom whose why will
  with would you your`.split(/\s+/),
);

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
export function search(index: MemoryIndex, { text, meaning, limit }: Query): StoredMemory[] {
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
  return index.numbered([...scores.keys()].sort(order).slice(0, limit + BY_WORDS))
    .filter(({ kind, undone }) => !(kind === "summary" && undone))
    .sort((a, b) => order(a.n, b.n))
    .slice(0, limit);
}

function wordsOf(query: string): string[] {
  const words = query.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  return [...new Set(words)].filter((word) => !STOP_WORDS.has(word)).slice(0, MAX_WORDS);
}

/** Memories by number, each with the share of the query that it has: about 1 for all of it. Rare words count most. */
function matchWords(index: MemoryIndex, query: string, limit: number): Map<number, number> {
  const counted = wordsOf(query).map((word) => ({ word, rows: index.frequency(word, SCANNED) }));
  const present = counted.filter(({ rows }) => rows > 0).sort((a, b) => a.rows - b.rows);
  let scanned = 0;
  const used = present.filter(({ rows }, place) => (scanned += rows) <= SCANNED || place === 0);
  if (used.length === 0) return new Map();

  // BM25's own weight of a word, which a memory of average length scores for having it once.
  const size = index.size();
  const weight = (rows: number): number => Math.max(1e-6, Math.log((size - rows + 0.5) / (rows + 0.5)));
  const whole = counted.reduce((sum, { rows }) => sum + weight(rows), 0);
  const matches = index.matching(used.map(({ word }) => word), SCANNED, limit);
  return new Map(matches.map(({ n, score }) => [n, score / whole]));
}
