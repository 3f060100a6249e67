/** For a front end that keeps tables of its own, such as Telegram's messages and the API's sessions. */
import type { Database } from "../store/database.ts";
import type { Service } from "./service.ts";

export { newId } from "../store/runs.ts";
export { seal, unseal } from "../store/seal.ts";
export type { Database };

export function databaseOf({ store }: Service): Database {
  return store.database;
}
