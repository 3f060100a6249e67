import jobs from "./migrations/1_jobs.sql" with { type: "text" };
import memory from "./migrations/1_memory.sql" with { type: "text" };
import runs from "./migrations/1_runs.sql" with { type: "text" };
import telegram from "./migrations/1_telegram.sql" with { type: "text" };
import webhooks from "./migrations/1_webhooks.sql" with { type: "text" };
import secrets from "./migrations/2_secrets.sql" with { type: "text" };
import storage from "./migrations/2_storage.sql" with { type: "text" };
import userNames from "./migrations/2_user_names.sql" with { type: "text" };

/**
 * The database's version is the number of migrations that were applied to it. Users have databases of released
 * versions, so add a migration and never edit one.
 */
export const MIGRATIONS: readonly string[] = [
  runs + jobs + telegram + webhooks + memory,
  storage + secrets + userNames,
];
