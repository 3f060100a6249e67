/**
 * Finds secrets in one pass over a text, which may come in pieces. Each kind of secret begins with a fixed string, its
 * opener.
 */

export interface TextRange {
  start: number;
  end: number;
}

export interface SecretPattern {
  /** What the mask calls it. */
  name: string;
  opener: string;
  /** Whether what comes before `at` lets a secret begin there. */
  canStart(text: string, at: number): boolean;
  /** The part to hide, given that the opener is at `at`. */
  match(text: string, at: number): TextRange | undefined;
  /** Whether more text could change what `match` says. */
  isUndecided(text: string, at: number): boolean;
}

export interface TextStream {
  /** Returns the text that is now known to be safe to show. */
  push(chunk: string): string;
  /** Returns the rest. */
  end(): string;
}

interface ScanResult {
  found: (TextRange & { name: string })[];
  /** Nothing that follows the text can change the findings before this index. */
  settled: number;
}

/** How far back `canStart` may look. */
const CONTEXT_CHARS = 64;

export function maskFor(name: string): string {
  return `[redacted:${name}]`;
}

export class SecretScanner {
  readonly #byOpener: Map<string, SecretPattern[]>;
  readonly #openers: RegExp;
  readonly #longestOpener: number;

  /** Of the patterns that share an opener, the first that matches wins. */
  constructor(private readonly patterns: SecretPattern[]) {
    this.#byOpener = Map.groupBy(patterns, (pattern) => pattern.opener);
    const openers = [...this.#byOpener.keys()].sort((a, b) => b.length - a.length);
    this.#openers = new RegExp(openers.map((opener) => RegExp.escape(opener)).join("|") || "(?!)", "g");
    this.#longestOpener = openers[0]?.length ?? 0;
  }

  find(text: string): ScanResult["found"] {
    return this.#scan(text, 0, true).found;
  }

  mask(text: string): string {
    return text.search(this.#openers) < 0 ? text : applyMasks(text, 0, this.#scan(text, 0, true));
  }

  stream(): TextStream {
    let text = "";
    let shown = 0;
    const advance = (chunk: string, isLast: boolean): string => {
      text += chunk;
      const scan = this.#scan(text, shown, isLast);
      const safe = applyMasks(text, shown, scan);
      shown = Math.min(scan.settled, CONTEXT_CHARS);
      text = text.slice(scan.settled - shown);
      return safe;
    };
    return { push: (chunk) => advance(chunk, false), end: () => advance("", true) };
  }

  #scan(text: string, from: number, isComplete: boolean): ScanResult {
    const found: ScanResult["found"] = [];
    const openers = this.#openers;
    openers.lastIndex = from;
    for (let hit = openers.exec(text); hit; hit = openers.exec(text)) {
      openers.lastIndex = hit.index + 1;
      for (const pattern of this.#byOpener.get(hit[0])!) {
        if (!pattern.canStart(text, hit.index)) continue;
        if (!isComplete && pattern.isUndecided(text, hit.index)) {
          return { found, settled: Math.min(hit.index, this.#findPartialOpener(text, found.at(-1)?.end ?? from)) };
        }
        const range = pattern.match(text, hit.index);
        if (!range) continue;
        found.push({ ...range, name: pattern.name });
        openers.lastIndex = range.end;
        break;
      }
    }
    return { found, settled: isComplete ? text.length : this.#findPartialOpener(text, found.at(-1)?.end ?? from) };
  }

  /**
   * If the text ends with the beginning of an opener, returns where that begins. Otherwise returns the text's length.
   */
  #findPartialOpener(text: string, from: number): number {
    for (let at = Math.max(from, text.length - this.#longestOpener); at < text.length; at++) {
      const tail = text.slice(at);
      const begun = this.patterns.filter(({ opener }) => opener !== tail && opener.startsWith(tail));
      if (begun.some((pattern) => pattern.canStart(text, at))) return at;
    }
    return text.length;
  }
}

function applyMasks(text: string, from: number, { found, settled }: ScanResult): string {
  let masked = "";
  for (const { start, end, name } of found) {
    masked += text.slice(from, start) + maskFor(name);
    from = end;
  }
  return masked + text.slice(from, settled);
}
