import { join } from "node:path";
import type { Redactor } from "../config/redact.ts";
import type { Clock } from "../protocol/wait.ts";
import { Database } from "./database.ts";
import { Fixes } from "./fixes.ts";
import { type Journal, SqliteJournal } from "./journal.ts";
import { Ledger } from "./ledger.ts";
import { Outbox } from "./outbox.ts";
import { Owners } from "./owners.ts";
import { Queue } from "./queue.ts";
import { Runs } from "./runs.ts";
import { spending, type SpendingQuery, type SpendingRow } from "./spending.ts";
import { Users } from "./users.ts";
import { Workspaces } from "./workspaces.ts";

export interface Store {
  journal: Journal;
  runs: Runs;
  ledger: Ledger;
  owners: Owners;
  workspaces: Workspaces;
  fixes: Fixes;
  queue: Queue;
  outbox: Outbox;
  users: Users;
  /** For the tables that only the daemon and schedules use, so that other commands need not load their code. */
  database: Database;
  /** For when the settings have changed. */
  useRedactor(redactor: Redactor): void;
  spending(query: SpendingQuery): SpendingRow[];
  /** Changes whenever any process has stored something. */
  revision(): string;
  close(): void;
}

export async function openStore(home: string, redactor: Redactor, clock: Clock): Promise<Store> {
  const database = await Database.open(join(home, "agentcore.db"));
  const owners = new Owners(join(home, "owners"));
  const journal = new SqliteJournal(database, { redactor, clock, keyPath: join(home, "journal.key") });
  const ledger = new Ledger(database, journal, owners, clock);
  const runs = new Runs(database, journal, owners, ledger, clock);
  return {
    journal,
    runs,
    ledger,
    owners,
    workspaces: new Workspaces(database, owners),
    fixes: new Fixes(database),
    queue: new Queue(database),
    outbox: new Outbox(database, clock),
    users: new Users(database, clock),
    database,
    useRedactor: (redactor) => void (journal.options.redactor = redactor),
    spending(query) {
      runs.sweep();
      return spending(database, query);
    },
    revision: () => database.revision(),
    close() {
      database.close();
      owners.close();
    },
  };
}
