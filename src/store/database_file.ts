/** Working on the database as a file, without migrating it. */
import { DatabaseSync } from "node:sqlite";
import { InputError, messageOf } from "../base/errors.ts";
import { BUSY_TIMEOUT_MS } from "./database.ts";

/** Copies the database as it is at one moment, while other processes go on writing. Deleted rows are not copied. */
export function copyDatabase(from: string, to: string): void {
  try {
    using sqlite = new DatabaseSync(from, { timeout: BUSY_TIMEOUT_MS });
    sqlite.prepare("VACUUM INTO ?").run(to);
  } catch (cause) {
    throw new InputError(`Cannot copy ${from}: ${messageOf(cause)}.`, { cause });
  }
}

/** Whether another connection has the database open, even if it is idle. A damaged database counts as not in use. */
export function isDatabaseInUse(path: string): boolean {
  try {
    using sqlite = new DatabaseSync(path);
    sqlite.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT");
    return false;
  } catch (error) {
    return /locked|busy/i.test(messageOf(error));
  }
}
