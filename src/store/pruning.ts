/** Which runs can be deleted without harm to those that stay, and deleting them. */
import type { Database } from "./database.ts";

export interface StoredRun {
  id: string;
  family: string;
  task: string | null;
  workspace: string | null;
  /** When it began, and when its last event was stored. */
  at: number;
  updatedAt: number;
  /** A process works on it now. */
  owned: number;
  /** It waits for a process or a person, or someone has still to be told of it. */
  unfinished: number;
  /** JSON: the runs that it cannot do without. */
  needs: string;
}

const RUNS = `
  SELECT id, family, summary ->> 'task' AS task, summary ->> 'workspace' AS workspace,
    runs.at, owner IS NOT NULL AS owned,
    (SELECT at FROM events WHERE run_id = runs.id ORDER BY seq DESC LIMIT 1) AS updatedAt,
    summary ->> 'status' IN ('running', 'waiting')
      OR id IN (SELECT run_id FROM queue UNION SELECT run_id FROM telegram_follows)
      OR runs.key IN (SELECT key FROM deliveries WHERE reply = 'pending') AS unfinished,
    (SELECT json_group_array(id) FROM (
      SELECT value AS id FROM json_each(json_array(
        runs.family, runs.delegator, first.event ->> '$.parent.run', first.event ->> '$.request.after',
        (SELECT id FROM runs AS other WHERE chat = runs.chat AND n < runs.n ORDER BY n DESC LIMIT 1)
      )) UNION SELECT id FROM runs AS child WHERE child.delegator = runs.id
    )) AS needs
  FROM runs JOIN events AS first ON first.run_id = runs.id AND first.seq = 1 ORDER BY n`;

/** A run that stays keeps the runs that it follows up or was forked from, its parent and its children. */
export function partRuns(
  database: Database,
  stays: (run: StoredRun) => boolean,
): { kept: StoredRun[]; old: StoredRun[] } {
  const runs = database.all<StoredRun>(RUNS);
  const byId = new Map(runs.map((run) => [run.id, run]));
  const kept = new Set(runs.filter((run) => run.owned || run.unfinished || stays(run)));
  for (const { needs } of kept) {
    for (const id of JSON.parse(needs)) if (byId.has(id)) kept.add(byId.get(id)!);
  }
  return { kept: [...kept], old: runs.filter((run) => !kept.has(run)) };
}

/** Charges stay, so that the caps and `cost` are as before. So do memories. */
export function deleteRuns(database: Database, runs: StoredRun[]): void {
  const ids = JSON.stringify(runs.map(({ id }) => id));
  const these = "(SELECT value FROM json_each(?1))";
  const statements = [
    `WITH RECURSIVE tree (id, key) AS (
       SELECT id, key FROM runs WHERE id IN ${these} AND key GLOB 'job/*'
       UNION SELECT runs.id, tree.key FROM runs JOIN tree ON runs.delegator = tree.id
     ) UPDATE charges SET job_key = tree.key FROM tree WHERE run_id = tree.id`,
    `UPDATE outbox SET run_id = NULL WHERE run_id IN ${these}`,
    `DELETE FROM job_history WHERE entry ->> 'run' IN ${these}`,
    `DELETE FROM deliveries WHERE key IN (SELECT key FROM runs WHERE id IN ${these})`,
    ...["telegram_messages", "telegram_cards", "events"].map((table) =>
      `DELETE FROM ${table} WHERE run_id IN ${these}`
    ),
    `DELETE FROM runs WHERE id IN ${these}`,
  ];
  database.transaction(() => statements.forEach((sql) => database.run(sql, ids)));
}

/** The ids of the snapshots that these runs refer to. */
export function snapshotsOf(database: Database, runs: StoredRun[]): Set<string> {
  const rows = database.all<{ id: string }>(
    `SELECT DISTINCT field.atom AS id FROM events, json_each(event) AS field
     WHERE run_id IN (SELECT value FROM json_each(?)) AND field.key IN ('snapshot', 'before', 'after')`,
    JSON.stringify(runs.map(({ id }) => id)),
  );
  return new Set(rows.map(({ id }) => id));
}
