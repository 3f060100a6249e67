/**
 * A job that watches a page holds that page in several events of every run. So each long text is stored once, in the
 * table `texts`, and a row holds a reference in its place. Triggers delete a text with the last row that lists it.
 */
import type { Database } from "./database.ts";
import { sealRepeatably, unseal } from "./seal.ts";

const LONG_CHARS = 200;
/** Begins a reference. A short text that begins with it is stored like a long one, so the two cannot be confused. */
const MARK = "\0";

type TextBody = string | { sealed: string };

/** SQL for the texts of a row of `table`, as `unpackTexts` takes them. One statement reads a row with its texts. */
export function textsOf(table: "events" | "runs"): string {
  return `iif(${table}.texts IS NULL, NULL, (SELECT '{' || group_concat('"' || texts.id || '":' || body) || '}'
    FROM json_each(${table}.texts) AS used JOIN texts ON texts.id = used.value))`;
}

/** Packs the values of one row. Use it in the transaction that stores the row. */
export class TextPacker {
  readonly #ids = new Map<string, number>();

  constructor(private readonly database: Database, private readonly run?: string) {}

  /**
   * Returns the value as JSON. With `keyPath`, its long texts are encrypted, apart from those that the row already holds
   * in the clear.
   */
  pack(value: unknown, keyPath?: string): string {
    return JSON.stringify(value, (_, inner) => {
      if (typeof inner !== "string" || inner.length < LONG_CHARS && !inner.startsWith(MARK)) return inner;
      // A cut output names the run's own file, and is otherwise the same in every run.
      const pieces = this.run ? inner.split(this.run) : [inner];
      return MARK + pieces.map((piece) => `{${this.#idOf(piece, keyPath)}}`).join(this.run);
    });
  }

  /** The value of the row's column `texts`. */
  ids(): string | null {
    return this.#ids.size > 0 ? JSON.stringify([...this.#ids.values()]) : null;
  }

  #idOf(text: string, keyPath?: string): number {
    return this.#ids.getOrInsertComputed(text, () => {
      const stored: TextBody = keyPath ? { sealed: sealRepeatably(keyPath, JSON.stringify(text)).toBase64() } : text;
      const body = JSON.stringify(stored);
      const values = [checksumOf(body), body];
      const row =
        this.database.get<{ id: number }>("SELECT id FROM texts WHERE checksum = ? AND body = ?", ...values) ??
          this.database.get<{ id: number }>("INSERT INTO texts (checksum, body) VALUES (?, ?) RETURNING id", ...values);
      return row!.id;
    });
  }
}

/** Parses what `pack` returned. `keyPath` is needed only for a value that was packed with it. */
export function unpackTexts<T>(json: string, texts: string | null, keyPath = ""): T {
  if (texts === null) return JSON.parse(json);
  const bodies: Record<string, TextBody> = JSON.parse(texts);
  function textOf(_: string, id: string): string {
    const body = bodies[id]!;
    return typeof body === "string" ? body : JSON.parse(unseal(keyPath, Uint8Array.fromBase64(body.sealed)));
  }
  return JSON.parse(
    json,
    (_, value) =>
      typeof value === "string" && value.startsWith(MARK) ? value.slice(1).replace(/\{(\d+)\}/g, textOf) : value,
  );
}

/** FNV-1a. It only narrows the search, and loading node:crypto would slow the start of a run. */
function checksumOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}
