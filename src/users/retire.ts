/** A user's name can be given to someone else, who must inherit nothing. */
import { join } from "node:path";
import { InputError } from "../base/errors.ts";
import { isWithin } from "../base/paths.ts";
import { ToolStore } from "../created_tools/store.ts";
import { Memories } from "../memory/store.ts";
import type { RunEvent } from "../protocol/events.ts";
import { OWNER } from "../protocol/user.ts";
import type { Service } from "../run/run.ts";
import { mapStrings } from "../secrets/redact.ts";
import { newId } from "../store/runs.ts";
import { followLinks, inspect } from "../workspace/paths.ts";

/**
 * Notes which names have left config.yaml, and retires one that is written there again. Nothing is deleted, since the
 * name may have been left out by mistake.
 */
export function followListedNames(service: Service): void {
  const { store: { users }, settings } = service;
  const names = users.names();
  const present = new Set([...settings.users, ...users.all(), OWNER].map(({ id }) => id));
  for (const [name, { vacant }] of names) if (!vacant && !present.has(name)) users.markName(name, { vacant: true });
  for (const { id } of settings.users) {
    if (!names.has(id)) users.markName(id, { vacant: false });
    try {
      if (names.get(id)?.vacant) retireName(service, id, { keepsAll: true });
    } catch (error) {
      // The former user has a run under way. The name stays vacant, so nobody can act under it yet.
      if (!(error instanceof InputError)) throw error;
    }
  }
}

/**
 * Deletes the memories, tools and tokens that are stored under the name. The runs, jobs, charges and scratch folders
 * move to a name that no user can have, under which owners still see them. With `keepsAll`, the memories and
 * tools move too.
 */
export function retireName({ store, settings }: Service, name: string, { keepsAll = false } = {}): void {
  const { database } = store;
  const retired = `${name}~removed-${newId().slice(0, 4)}`;
  const scratchOf = (user: string): string => join(followLinks("/", settings.home), "workspaces", user);
  const [from, to] = [scratchOf(name), scratchOf(retired)];

  function reassign(event: RunEvent): RunEvent {
    const moved = mapStrings(event, (text) => isWithin(text, from) ? to + text.slice(from.length) : text) as RunEvent;
    return moved.type === "run.started" ? { ...moved, user: retired } : moved;
  }

  // This comes first, so that it holds even if the rest has to wait.
  store.users.revoke(name);
  database.transaction(() => {
    store.users.remove(name);
    store.users.markName(name, { vacant: false });
    if (!keepsAll) new Memories(database, name).forgetAll();
    for (const { id } of database.all<{ id: string }>("SELECT id FROM runs WHERE user_id = ?", name)) {
      if (store.runs.isOwned(id)) {
        throw new InputError(
          `${name} is signed out, but has a run under way. \`agentcore cancel ${id}\`, then try again.`,
        );
      }
      store.rewriteEvents(id, reassign);
    }
    database.run("UPDATE jobs SET job = json_set(job, '$.user', ?) WHERE user_id = ?", retired, name);
    // The schema says which tables there are, so that none can be forgotten here.
    const tables = database.all<{ name: string }>(
      `SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
       WHERE tables.type = 'table' AND columns.name = 'user_id'`,
    );
    for (const table of tables) database.run(`UPDATE ${table.name} SET user_id = ? WHERE user_id = ?`, retired, name);
    if (inspect(from)) Deno.renameSync(from, to);
  });
  const tools = new ToolStore(settings.home, name);
  if (keepsAll) tools.moveAllTo(new ToolStore(settings.home, retired));
  else tools.removeAll();
}
