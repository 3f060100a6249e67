import editDistance from "damerau-levenshtein";

/** A sentence to append to an error, with its leading space, or "" when no candidate is near. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const all = [...candidates];
  const guess = findMisspelt(word, all) ?? findPartial(word, all);
  return guess === undefined ? "" : ` Did you mean "${guess}"?`;
}

/** The nearest candidate that differs from `word` by at most two typing mistakes. */
export function findMisspelt(word: string, candidates: Iterable<string>): string | undefined {
  const typed = normalise(word);
  if (typed.length > 100) return undefined;
  let allowed = typed.length < 3 ? 0 : typed.length < 6 ? 1 : 2;
  let best: string | undefined;
  for (const candidate of candidates) {
    const meant = normalise(candidate);
    if (Math.abs(meant.length - typed.length) > allowed) continue;
    const edits: number = editDistance(typed, meant).steps;
    if (edits <= allowed) [best, allowed] = [candidate, edits - 1];
  }
  return best;
}

/** The candidate that contains `word` or is contained in it, if there is exactly one. */
function findPartial(word: string, candidates: string[]): string | undefined {
  const contains = (whole: string, part: string): boolean => part.length >= 3 && whole.includes(part);
  const typed = normalise(word);
  const related = candidates.filter((candidate) =>
    contains(normalise(candidate), typed) || contains(typed, normalise(candidate))
  );
  return related.length === 1 ? related[0] : undefined;
}

function normalise(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, "");
}
