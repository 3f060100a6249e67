import { Memories } from "./store.ts";

/** Adds the words and vectors of the memories in the view. */
export class MemoryIndex extends Memories {
  /** How many rows the whole index has had, which is near enough to its size to weigh words by. */
  size(): number {
    return this.database.get<{ n: number | null }>("SELECT max(n) AS n FROM memories")?.n ?? 0;
  }

  /** How many rows of the whole index have the word, counting no further than `most`. */
  frequency(word: string, most: number): number {
    return this.database.get<{ n: number }>(
      "SELECT count(*) AS n FROM (SELECT 1 FROM memory_words WHERE memory_words MATCH ? LIMIT ?)",
      ...[quoted(word), most],
    )?.n ?? 0;
  }

  /** The best by BM25 among the newest `scanned` that have any of the words. */
  matching(words: string[], scanned: number, limit: number): { n: number; score: number }[] {
    return this.database.all(
      `SELECT n, score FROM (
         SELECT n, -bm25(memory_words) AS score FROM memory_words CROSS JOIN memories ON n = memory_words.rowid
         WHERE memory_words MATCH ? AND ${this.seen} ORDER BY memory_words.rowid DESC LIMIT ?
       ) ORDER BY score DESC, n DESC LIMIT ?`,
      ...[words.map(quoted).join(" OR "), ...this.values, scanned, limit],
    );
  }

  /** Every code, end to end. Fetching them as rows would take many times as long as the search. */
  codes(model: string): Uint8Array {
    return this.database.get<{ codes: Uint8Array | null }>(
      `SELECT CAST(group_concat(code, '') AS BLOB) AS codes FROM memory_vectors WHERE model = ? AND ${this.seen}`,
      ...[model, ...this.values],
    )?.codes ?? new Uint8Array();
  }

  /** `numbers` come from `codes` or `matching`. */
  vectors(model: string, numbers: number[]): { n: number; vector: Float32Array }[] {
    return this.database.all<{ n: number; vector: Uint8Array }>(
      "SELECT n, vector FROM json_each(?) CROSS JOIN memory_vectors ON n = value AND model = ?",
      ...[JSON.stringify(numbers), model],
    ).map(({ n, vector }) => ({ n, vector: new Float32Array(vector.slice().buffer) }));
  }

  /** The newest that have no vector of this model. */
  unembedded(model: string, limit: number): { n: number; text: string }[] {
    // Counting is far quicker than looking for a gap, and there is seldom one.
    const gap = this.database.get<{ n: number }>(
      `SELECT (SELECT count(*) FROM memories WHERE ${this.seen}) -
              (SELECT count(*) FROM memory_vectors WHERE model = ? AND ${this.seen}) AS n`,
      ...[...this.values, model, ...this.values],
    )?.n;
    if (!gap) return [];
    return this.database.all(
      `SELECT n, text FROM memories NOT INDEXED WHERE ${this.seen}
       AND NOT EXISTS (SELECT 1 FROM memory_vectors WHERE memory_vectors.n = memories.n AND model = ?)
       ORDER BY n DESC LIMIT ?`,
      ...[...this.values, model, Math.min(gap, limit)],
    );
  }

  /** A memory that was forgotten while it was being embedded gets none. */
  putVectors(model: string, rows: { n: number; code: Uint8Array; vector: Float32Array }[]): void {
    this.database.transaction(() => {
      for (const { n, code, vector } of rows) {
        this.database.run(
          "INSERT OR IGNORE INTO memory_vectors SELECT n, ?, user_id, scope, secrecy, kind, ?, ? FROM memories WHERE n = ?",
          ...[model, code, new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength), n],
        );
      }
    });
  }
}

/** Keeps a word from being read as FTS5's syntax. */
function quoted(word: string): string {
  return `"${word.replaceAll('"', '""')}"`;
}
