/** Search by words. */
import type { MemoryIndex } from "../store/memory_index.ts";

const MAX_WORDS = 48;
/** How many matches are scored. Commoner words are left out to stay under it; they say the least. */
const SCANNED = 15_000;

const STOP_WORDS = new Set(
  `a about after all also am an and any are as at be been before but by can could d did do does for from get had has have
  he her him his how i if in into is it its just ll m me my no not of on or our out please re s she should so some t than
  that the their them then there these they this to too up us ve was we were what when where which who whom whose why will
  with would you your`.split(/\s+/),
);

export function wordsOf(query: string): string[] {
  const words = query.toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? [];
  return [...new Set(words)].filter((word) => !STOP_WORDS.has(word)).slice(0, MAX_WORDS);
}

/** Memories by number, each with the share of the query that it has: about 1 for all of it. Rare words count most. */
export function matchWords(index: MemoryIndex, query: string, limit: number): Map<number, number> {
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
