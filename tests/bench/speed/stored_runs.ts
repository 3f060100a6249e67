/** A home folder with a year of history: one real run's rows, copied under new ids, times and projects. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { agentcore, runAgentcore } from "./agents.ts";
import { CACHE } from "./peers.ts";
import type { Stage } from "./stage.ts";

export const STORED_RUNS = 100_000;
const YEAR_MS = 365 * 86_400_000;

/** Filling it is slow, so it is kept for as long as the schema stays the same. */
export async function storedHome(stage: Stage): Promise<string> {
  Deno.mkdirSync(CACHE, { recursive: true });
  const draft = Deno.makeTempDirSync({ dir: CACHE, prefix: "draft-" });
  stage.model.expect([agentcore.shell("ls")]);
  await runAgentcore(stage, ["run", "--yes", "List the notes"], draft);

  const database = new DatabaseSync(join(draft, "agentcore.db"));
  const schema = JSON.stringify(database.prepare("SELECT sql FROM sqlite_schema").all());
  const home = join(CACHE, `stored-${createHash("sha256").update(schema).digest("hex").slice(0, 12)}`);
  const isKept = existsSync(home);
  if (!isKept) multiply(database);
  database.close();
  if (isKept) Deno.removeSync(draft, { recursive: true });
  else Deno.renameSync(draft, home);
  return home;
}

function multiply(database: DatabaseSync): void {
  console.error(`Storing ${STORED_RUNS} runs, once.`);
  const { id } = database.prepare("SELECT id FROM runs").get()!;
  database.exec(`
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -400000;
    CREATE TEMP TABLE copies AS
      WITH RECURSIVE numbers (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM numbers WHERE i < ${STORED_RUNS - 1})
      SELECT i, lower(hex(randomblob(8))) AS new_id, (${STORED_RUNS} - i) * ${
    YEAR_MS / STORED_RUNS
  } AS age FROM numbers;
    UPDATE runs SET n = ${STORED_RUNS}`);
  const changed: Record<string, string> = {
    n: "i",
    at: "at - age",
    day: "date((at - age) / 1000, 'unixepoch')",
    project: "'project-' || (i % 5)",
  };
  for (const table of ["runs", "events", "charges"]) {
    const values = database.prepare(`PRAGMA table_info(${table})`).all().map(({ name, type }) =>
      changed[String(name)] ?? (type === "TEXT" ? `replace(${name}, '${id}', new_id)` : name)
    );
    database.exec(`
      CREATE TEMP TABLE first_${table} AS SELECT * FROM ${table};
      INSERT INTO ${table} SELECT ${values} FROM copies CROSS JOIN first_${table}`);
  }
}
