/** Stored data names scratch folders, attachments and large outputs by their whole paths, which begin with the home's. */
import { join } from "node:path";
import type { RunEvent } from "../protocol/events.ts";
import { foldRun } from "../protocol/run_view.ts";
import { mapStrings } from "../secrets/redact.ts";
import type { Store } from "../store/store.ts";
import { inspect } from "../workspace/paths.ts";
import { SnapshotStore } from "../workspace/snapshots/store.ts";

/** Besides the journal, these columns hold folders. */
const PATH_COLUMNS = { trusted_workspaces: "path", memories: "scope", fixes: "workspace" };

/** Makes the data in `folder`, which was written at one of the paths `from`, work once it is at `to`. */
export async function relocate(store: Store, folder: string, from: string[], to: string): Promise<void> {
  const { database, journal } = store;
  const inOldHome = new RegExp(`(?<![\\w.~-])(?:${from.map(RegExp.escape).join("|")})(?=/)`, "g");
  const move = (text: string): string => text.replace(inOldHome, () => to);
  const recordsOf = (workspace: string): string => new SnapshotStore(join(folder, "snapshots"), workspace).records;

  for (const { id } of database.all<{ id: string }>("SELECT id FROM runs")) {
    const { workspace } = foldRun(await journal.read(id));
    const [old, moved] = [recordsOf(workspace), recordsOf(move(workspace))];
    if (inspect(old) && !inspect(moved)) Deno.renameSync(old, moved);
    store.rewriteEvents(id, (event) => mapStrings(event, move) as RunEvent);
  }
  database.transaction(() => {
    for (const { id, job } of database.all<{ id: string; job: string }>("SELECT id, job FROM jobs")) {
      database.run("UPDATE jobs SET job = ? WHERE id = ?", JSON.stringify(mapStrings(JSON.parse(job), move)), id);
    }
    for (const [table, column] of Object.entries(PATH_COLUMNS)) {
      for (const { path } of database.all<{ path: string }>(`SELECT DISTINCT ${column} AS path FROM ${table}`)) {
        database.run(`UPDATE OR IGNORE ${table} SET ${column} = ? WHERE ${column} = ?`, move(path), path);
      }
    }
    // The vectors are a cache that repeats the scope.
    database.run("UPDATE memory_vectors SET scope = memories.scope FROM memories WHERE memories.n = memory_vectors.n");
  });
}
