import { InputError, NotFoundError } from "../base/errors.ts";
import { count, oneLine } from "../base/text.ts";
import type { Database } from "../store/database.ts";
import { newId } from "../store/runs.ts";

export const KINDS = ["fact", "lesson", "summary"] as const;
export type Kind = typeof KINDS[number];

/** Who may be shown a memory: any model, only a local one, or only the user. */
export const SECRECY = { open: 0, local: 1, person: 2 } as const;

export const secrecyOf = (localOnly: boolean): number => localOnly ? SECRECY.local : SECRECY.open;

/** Without a project, this is the scope of memories that hold everywhere. */
export const projectScope = (name?: string): string => name === undefined ? "" : `project:${name.toLowerCase()}`;

const MAX_FACT_CHARS = 1000;

/** The part of one user's memory that a reader may see. */
export interface View {
  /** Absent for all of them. */
  scopes?: string[];
  secrecy: number;
  kinds: readonly Kind[];
}

export const WHOLE: View = { secrecy: SECRECY.person, kinds: KINDS };

export interface NewMemory {
  scope: string;
  secrecy: number;
  kind: Kind;
  /** Redacted. */
  text: string;
  /** It takes the place of the memory with this key. The default is the text, whatever its case. */
  key?: string;
  run?: string;
  /** The row of `fixes` that goes when this is forgotten. */
  fix?: number;
  at: number;
}

export interface StoredMemory extends Omit<NewMemory, "key" | "run" | "fix"> {
  n: number;
  id: string;
  run: string | null;
  /** 1 if its run has been undone. */
  undone: number | null;
}

const COLUMNS = `n, id, scope, secrecy, kind, text, run_id AS run, at,
  (SELECT summary ->> 'undone' FROM runs WHERE runs.id = run_id) AS undone`;

/** One user's memories, as far as `view` shows them. No method can reach another user's. */
export class Memories {
  /** The condition for the view's rows. It fits both the memories and their vectors. */
  protected readonly seen: string;
  protected readonly values: (string | number)[];

  constructor(readonly database: Database, readonly user: string, readonly view: View = WHOLE) {
    const { scopes, secrecy, kinds } = view;
    const marks = (values: readonly unknown[]): string => values.map(() => "?").join();
    const scoped = scopes ? `AND scope IN (${marks(scopes)})` : "";
    // With a list in place of a range, SQLite seeks in the index and tests no row.
    const levels = Object.values(SECRECY).filter((level) => level <= secrecy);
    this.seen = `user_id = ? ${scoped} AND secrecy IN (${marks(levels)}) AND kind IN (${marks(kinds)})`;
    this.values = [user, ...scopes ?? [], ...levels, ...kinds];
  }

  /** Returns its id, which is that of the memory whose place it takes, if there is one. */
  put({ scope, secrecy, kind, text, key = text.toLowerCase(), run, fix, at }: NewMemory): string {
    const { database, user } = this;
    return database.transaction(() => {
      const id = database.get<{ id: string }>(
        "DELETE FROM memories WHERE user_id = ? AND scope = ? AND kind = ? AND key = ? RETURNING id",
        ...[user, scope, kind, key],
      )?.id ?? newId();
      database.run(
        `INSERT INTO memories (id, user_id, scope, secrecy, kind, key, text, run_id, fix_id, at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[id, user, scope, secrecy, kind, key, text, run ?? null, fix ?? null, at],
      );
      return id;
    });
  }

  /** A correction takes the place of the memory that it `replaces`, with that one's scope, and is at least as secret. */
  addFact(fact: Omit<NewMemory, "kind">, replaces?: string): { id: string; replaced?: StoredMemory } {
    const text = fact.text.replace(/[\s\p{Cc}]+/gu, " ").trim().toWellFormed();
    if (!text) throw new InputError("There is nothing to remember: the text is empty.");
    if (text.length > MAX_FACT_CHARS) {
      throw new InputError(`A fact may have ${count(MAX_FACT_CHARS, "character")}. Split this one into several.`);
    }
    return this.database.transaction(() => {
      const replaced = replaces === undefined ? undefined : this.find(replaces);
      if (replaced) this.forget(replaced.id);
      const secrecy = Math.max(fact.secrecy, replaced?.kind === "fact" ? replaced.secrecy : 0);
      return { id: this.put({ ...fact, kind: "fact", text, secrecy, scope: replaced?.scope ?? fact.scope }), replaced };
    });
  }

  find(id: string): StoredMemory {
    const sql = `SELECT ${COLUMNS} FROM memories WHERE id = ? AND ${this.seen}`;
    const found = this.database.get<StoredMemory>(sql, id, ...this.values);
    if (!found) throw new NotFoundError(`There is no memory "${oneLine(id, 40)}".`);
    return found;
  }

  numbered(numbers: number[]): StoredMemory[] {
    return this.database.all(
      `SELECT ${COLUMNS} FROM memories WHERE n IN (SELECT value FROM json_each(?)) AND +user_id = ?`,
      ...[JSON.stringify(numbers), this.user],
    );
  }

  /** The newest first. */
  list(limit: number): StoredMemory[] {
    return this.database.all(
      `SELECT ${COLUMNS} FROM memories
       WHERE n IN (SELECT n FROM memories WHERE ${this.seen} ORDER BY n DESC LIMIT ?) ORDER BY n DESC`,
      ...[...this.values, limit],
    );
  }

  count(): number {
    return this.database.get<{ n: number }>(`SELECT count(*) AS n FROM memories WHERE ${this.seen}`, ...this.values)
      ?.n ?? 0;
  }

  /** Its words, its vectors and its fix go with it. */
  forget(id: string): void {
    this.database.run("DELETE FROM memories WHERE id = ? AND user_id = ?", id, this.user);
  }

  /** Returns how many there were. */
  forgetAll(): number {
    return this.database.run(`DELETE FROM memories WHERE ${this.seen}`, ...this.values);
  }
}
