import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { InputError, messageOf } from "../protocol/errors.ts";
import { sleep } from "../protocol/wait.ts";
import { MIGRATIONS } from "./migrations.ts";

const BUSY_TIMEOUT_MS = 15_000;
const OPEN_TRIES = 20;

/** The only door to SQLite. Nothing else may open its file, since closing any handle would drop the locks. */
export class Database {
  readonly #sqlite: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  #inTransaction = false;

  private constructor(path: string) {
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
        else throw new InputError(`Cannot open ${path}: ${messageOf(error)}. It has been left as it is.`);
      }
    }
  }

  #migrate(path: string): void {
    const version = (): number => this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (version() > MIGRATIONS.length) {
      throw new InputError(`${path} was written by a newer agentcore. Upgrade to open it.`);
    }
    this.#sqlite.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    if (version() === MIGRATIONS.length) return;
    this.transaction(() => {
      for (const migration of MIGRATIONS.slice(version())) this.#sqlite.exec(migration);
      this.#sqlite.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
    });
  }

  #prepare(sql: string): StatementSync {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, statement = this.#sqlite.prepare(sql));
    return statement;
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#prepare(sql).run(...values).changes);
  }

  /** Takes the write lock at once: a transaction that reads first and writes later fails under contention. */
  transaction<T>(work: () => T): T {
    if (this.#inTransaction) return work();
    this.run("BEGIN IMMEDIATE");
    this.#inTransaction = true;
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } catch (error) {
      if (this.#sqlite.isTransaction) this.run("ROLLBACK");
      throw error;
    } finally {
      this.#inTransaction = false;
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
