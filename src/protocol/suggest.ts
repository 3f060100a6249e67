/** A sentence to append to an error, with its leading space, or "" when no candidate is near. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const all = [...candidates];
  const guess = findMisspelt(word, all) ?? findPartial(word, all);
  return guess === undefined ? "" : ` Did you mean "${guess}"?`;
}

/** The candidate that is a slip or two of the keyboard away from `word`. */
export function findMisspelt(word: string, candidates: Iterable<string>): string | undefined {
  const typed = fold(word);
  if (typed.length > 100) return undefined;
  let allowed = typed.length < 3 ? 0 : typed.length < 6 ? 1 : 2;
  let best: string | undefined;
  for (const candidate of candidates) {
    const meant = fold(candidate);
    if (Math.abs(meant.length - typed.length) > allowed) continue;
    const edits = countEdits(typed, meant);
    if (edits <= allowed) [best, allowed] = [candidate, edits - 1];
  }
  return best;
}

/** The only candidate that holds `word`, or that `word` holds. */
function findPartial(word: string, candidates: string[]): string | undefined {
  const holds = (whole: string, part: string): boolean => part.length >= 3 && whole.includes(part);
  const typed = fold(word);
  const related = candidates.filter((candidate) => holds(fold(candidate), typed) || holds(typed, fold(candidate)));
  return related.length === 1 ? related[0] : undefined;
}

function fold(word: string): string {
  return word.toLowerCase().replace(/[-_ ]/g, "");
}

/** Insertions, deletions, substitutions and swaps of neighbours. */
function countEdits(from: string, to: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: to.length + 1 }, (_, j) => j);
  for (let i = 1; i <= from.length; i++) {
    const row = [i];
    for (let j = 1; j <= to.length; j++) {
      const substitution = previous[j - 1]! + (from[i - 1] === to[j - 1] ? 0 : 1);
      const swapped = i > 1 && j > 1 && from[i - 1] === to[j - 2] && from[i - 2] === to[j - 1];
      row[j] = Math.min(previous[j]! + 1, row[j - 1]! + 1, substitution, swapped ? older[j - 2]! + 1 : Infinity);
    }
    [older, previous] = [previous, row];
  }
  return previous[to.length]!;
}
