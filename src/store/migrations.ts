import jobs from "./migrations/1_jobs.sql" with { type: "text" };
import memory from "./migrations/1_memory.sql" with { type: "text" };
import runs from "./migrations/1_runs.sql" with { type: "text" };
import telegram from "./migrations/1_telegram.sql" with { type: "text" };
import webhooks from "./migrations/1_webhooks.sql" with { type: "text" };

/**
 * The database's version is the number of these that it has had. Users' data lives in released versions, so add a
 * migration and never edit one.
 */
export const MIGRATIONS: readonly string[] = [runs + jobs + telegram + webhooks + memory];
