import { join } from "node:path";
import type { Redactor } from "../config/redact.ts";
import type { Clock } from "../protocol/wait.ts";
import { Database } from "./database.ts";
import { Fixes } from "./fixes.ts";
import { type Journal, SqliteJournal } from "./journal.ts";
import { Ledger } from "./ledger.ts";
import { Owners } from "./owners.ts";
import { Runs } from "./runs.ts";
import { spending, type SpendingQuery, type SpendingRow } from "./spending.ts";
import { Workspaces } from "./workspaces.ts";

export interface Store {
  journal: Journal;
  runs: Runs;
  ledger: Ledger;
  owners: Owners;
  workspaces: Workspaces;
  fixes: Fixes;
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
  const runs = new Runs(database, journal, owners, ledger);
  return {
    journal,
    runs,
    ledger,
    owners,
    workspaces: new Workspaces(database, owners),
    fixes: new Fixes(database),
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
