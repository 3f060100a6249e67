import type { Redactor } from "../secrets/redact.ts";
import type { NamedSecret } from "../secrets/values.ts";
import type { Database } from "./database.ts";
import { seal, unsealIfAble } from "./seal.ts";

const CACHED_RUNS = 64;

interface KnownSecrets {
  family: string;
  lastRow: number;
  /** The name of each value. */
  names: Map<string, string>;
  base?: Redactor;
  redactor?: Redactor;
}

/** The secrets that runs have found in credential files. A run shares them with its forks and children. */
export class RunSecrets {
  readonly #byRun = new Map<string, KnownSecrets>();

  constructor(
    private readonly database: Database,
    private readonly options: { redactor: Redactor; keyPath: string },
  ) {}

  /** Knows the secrets of the settings, and those that any process has found for the run so far. */
  redactorOf(run: string): Redactor {
    const known = this.#read(run);
    const base = this.options.redactor;
    if (known.names.size === 0) return base;
    if (known.base !== base) known.redactor = undefined;
    known.base = base;
    return known.redactor ??= base.including([...known.names].map(([value, name]) => [name, value]));
  }

  /** Returns the runs for which any of the secrets is new. */
  add(run: string, secrets: NamedSecret[]): string[] {
    const { family, names } = this.#read(run);
    const fresh = secrets.filter(([, value]) => !names.has(value));
    if (fresh.length === 0) return [];
    const sealed = seal(this.options.keyPath, JSON.stringify(fresh));
    this.database.run("INSERT INTO run_secrets (family, sealed) VALUES (?, ?)", family, sealed);
    return this.database.all<{ id: string }>(
      `WITH RECURSIVE below (id) AS (
         SELECT id FROM runs WHERE family = ? UNION SELECT runs.id FROM runs, below WHERE delegator = below.id
       ) SELECT id FROM below`,
      family,
    ).map(({ id }) => id);
  }

  #read(run: string): KnownSecrets {
    if (this.#byRun.size > CACHED_RUNS) this.#byRun.clear();
    const known = this.#byRun.getOrInsertComputed(run, () => (
      { family: this.#familyOf(run), lastRow: 0, names: new Map() }
    ));
    const sql = "SELECT n, sealed FROM run_secrets WHERE family = ? AND n > ? ORDER BY n";
    for (const row of this.database.all<{ n: number; sealed: Uint8Array }>(sql, known.family, known.lastRow)) {
      // A run whose key is lost can still be cancelled and undone.
      const secrets: NamedSecret[] = JSON.parse(unsealIfAble(this.options.keyPath, row.sealed) ?? "[]");
      for (const [name, value] of secrets) known.names.getOrInsert(value, name);
      known.lastRow = row.n;
      known.redactor = undefined;
    }
    return known;
  }

  #familyOf(run: string): string {
    const sql = "SELECT family, delegator FROM runs WHERE id = ?";
    const row = this.database.get<{ family: string; delegator: string | null }>(sql, run);
    return row?.delegator ? this.#familyOf(row.delegator) : row?.family ?? run;
  }
}
