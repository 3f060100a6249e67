import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { InputError, messageOf } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { sleep } from "../base/wait.ts";
import { MIGRATIONS } from "./migrations.ts";

export const BUSY_TIMEOUT_MS = 15_000;
export const DATABASE_FILE = "agentcore.db";
const OPEN_TRIES = 20;
const DAMAGED = /is malformed|malformed database|not a database|corrupt|vtable constructor/i;
const UNUSABLE = /disk is full|disk I\/O|readonly database|unable to open|database is locked/i;

export class NewerDatabaseError extends InputError {}

/**
 * The only connection to SQLite. Nothing else in the process may open the file, because closing any handle to it drops
 * SQLite's locks.
 */
export class Database {
  readonly #sqlite: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  private constructor(readonly path: string) {
    this.#sqlite = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS });
  }

  static async open(path: string): Promise<Database> {
    for (let tries = 1;; tries++) {
      let database: Database | undefined;
      try {
        database = new Database(path);
        database.#migrate(path);
        return database;
      } catch (error) {
        database?.close();
        if (error instanceof InputError) throw error;
        // Processes that switch a new file to WAL at once can fail despite the busy time-out.
        if (tries < OPEN_TRIES && /locked|busy/i.test(messageOf(error))) await sleep(10 * tries);
        else {throw new InputError(
            `Cannot open ${path}: ${messageOf((error as Error).cause ?? error)}. It has been left as it is.`,
          );}
      }
    }
  }

  #migrate(path: string): void {
    const version = (): number => this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (version() > MIGRATIONS.length) {
      throw new NewerDatabaseError(`${path} was written by a newer agentcore. Upgrade to open it.`);
    }
    this.#sqlite.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON");
    if (version() === MIGRATIONS.length) return;
    this.transaction(() => {
      for (const migration of MIGRATIONS.slice(version())) this.#sqlite.exec(migration);
      this.#sqlite.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
    });
  }

  #prepare(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => this.#sqlite.prepare(sql));
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#naming(() => this.#prepare(sql).all(...values) as Row[]);
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return this.#naming(() => Number(this.#prepare(sql).run(...values).changes));
  }

  /** SQLite's own messages about a damaged file or a full disk do not say which file they mean. */
  #naming<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      const message = messageOf(error);
      if (DAMAGED.test(message)) throw new Error(describeDamage(this.path, message), { cause: error });
      throw UNUSABLE.test(message) ? new Error(`Cannot use ${this.path}: ${message}.`, { cause: error }) : error;
    }
  }

  /** Reads the whole file, and says what is wrong with it, if anything is. */
  findDamage(): string | undefined {
    try {
      const { integrity_check: result } = this.#sqlite.prepare("PRAGMA integrity_check(1)").get()!;
      return result === "ok" ? undefined : describeDamage(this.path, oneLine(String(result), 200));
    } catch (error) {
      return describeDamage(this.path, messageOf(error));
    }
  }

  /** Leaves nothing of deleted rows in the file or its log. Returns false if another process kept the log in use. */
  eraseDeleted(): boolean {
    this.run("VACUUM");
    return this.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")?.busy === 0;
  }

  /**
   * Takes the write lock at the start. A transaction that takes it later fails if another process has written since.
   */
  transaction<T>(work: () => T): T {
    if (this.#sqlite.isTransaction) return work();
    this.run("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } catch (error) {
      if (this.#sqlite.isTransaction) this.run("ROLLBACK");
      throw error;
    }
  }

  /** Returns only when what `work` wrote, and all that was written before, would survive a power cut. */
  durably<T>(work: () => T): T {
    this.#sqlite.exec("PRAGMA synchronous = FULL");
    try {
      return work();
    } finally {
      this.#sqlite.exec("PRAGMA synchronous = NORMAL");
    }
  }

  /** Changes whenever any process, this one included, has written. It is cheap enough to poll. */
  revision(): string {
    const others = this.get<{ data_version: number }>("PRAGMA data_version")?.data_version;
    return `${others}/${this.get<{ own: number }>("SELECT total_changes() AS own")?.own}`;
  }

  close(): void {
    this.#sqlite.close();
  }
}

export function describeDamage(path: string, problem: string): string {
  return `${path} is damaged (${problem}). Restore it from a backup, or move it away to start with an empty one.`;
}
