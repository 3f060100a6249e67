import type { Database } from "./database.ts";
import { newId } from "./runs.ts";

export const KINDS = ["fact", "lesson", "summary"] as const;
export type Kind = typeof KINDS[number];

/** Who may be shown a memory: any model, only a local one, or only the user. */
export const SECRECY = { open: 0, local: 1, person: 2 } as const;

export const EVERYWHERE = "";
export const projectScope = (name: string): string => `project:${name.toLowerCase()}`;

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

/** The condition for a view's rows, with its values. It fits both the memories and their vectors. */
export function within(user: string, { scopes, secrecy, kinds }: View): [string, (string | number)[]] {
  const marks = (values: readonly unknown[]): string => values.map(() => "?").join();
  const scoped = scopes ? `AND scope IN (${marks(scopes)})` : "";
  // With a list in place of a range, SQLite seeks in the index and tests no row.
  const levels = Object.values(SECRECY).filter((level) => level <= secrecy);
  return [
    `user_id = ? ${scoped} AND secrecy IN (${marks(levels)}) AND kind IN (${marks(kinds)})`,
    [user, ...scopes ?? [], ...levels, ...kinds],
  ];
}

/** One user's memories. No method can reach another's. */
export class Memories {
  constructor(readonly database: Database, readonly user: string) {}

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

  get(id: string, view: View): StoredMemory | undefined {
    const [seen, values] = within(this.user, view);
    return this.database.get(`SELECT ${COLUMNS} FROM memories WHERE id = ? AND ${seen}`, id, ...values);
  }

  numbered(numbers: number[]): StoredMemory[] {
    return this.database.all(
      `SELECT ${COLUMNS} FROM memories WHERE n IN (SELECT value FROM json_each(?)) AND +user_id = ?`,
      ...[JSON.stringify(numbers), this.user],
    );
  }

  /** The newest first. */
  list(view: View, limit: number): StoredMemory[] {
    const [seen, values] = within(this.user, view);
    return this.database.all(
      `SELECT ${COLUMNS} FROM memories
       WHERE n IN (SELECT n FROM memories WHERE ${seen} ORDER BY n DESC LIMIT ?) ORDER BY n DESC`,
      ...[...values, limit],
    );
  }

  count(view: View): number {
    const [seen, values] = within(this.user, view);
    return this.database.get<{ n: number }>(`SELECT count(*) AS n FROM memories WHERE ${seen}`, ...values)?.n ?? 0;
  }

  /** Its words, its vectors and its fix go with it. */
  forget(id: string): void {
    this.database.run("DELETE FROM memories WHERE id = ? AND user_id = ?", id, this.user);
  }

  /** Returns how many there were. */
  forgetAll(view: View = WHOLE): number {
    const [seen, values] = within(this.user, view);
    return this.database.run(`DELETE FROM memories WHERE ${seen}`, ...values);
  }
}
