import { join } from "node:path";
import type { Clock } from "../base/wait.ts";
import type { RunEvent } from "../protocol/events.ts";
import type { Redactor } from "../secrets/redact.ts";
import type { NamedSecret } from "../secrets/values.ts";
import { Database, DATABASE_FILE } from "./database.ts";
import { type Journal, SqliteJournal } from "./journal.ts";
import { Ledger } from "./ledger.ts";
import { Outbox } from "./outbox.ts";
import { Owners } from "./owners.ts";
import { Queue } from "./queue.ts";
import { RunRegistry } from "./runs.ts";
import { spending, type SpendingQuery, type SpendingRow } from "./spending.ts";
import { Users } from "./users.ts";
import { Workspaces } from "./workspaces.ts";

export interface Store {
  journal: Journal;
  runs: RunRegistry;
  ledger: Ledger;
  owners: Owners;
  workspaces: Workspaces;
  queue: Queue;
  outbox: Outbox;
  users: Users;
  /** For features that keep tables of their own, such as memory and schedules. */
  database: Database;
  /** Knows the secrets of the settings, and those that the run has found in credential files. */
  redactorOf(run: string): Redactor;
  /** From now on they are masked in every process, also in what the run has already stored. */
  learnSecrets(run: string, secrets: NamedSecret[]): void;
  /** The one exception to an append-only journal: it removes what must not be kept. */
  rewriteEvents(run: string, change: (event: RunEvent) => RunEvent): void;
  /** For when the settings have changed. */
  useRedactor(redactor: Redactor): void;
  spending(query: SpendingQuery): SpendingRow[];
  /** Changes whenever any process has stored something. */
  revision(): string;
  close(): void;
}

export async function openStore(home: string, redactor: Redactor, clock: Clock): Promise<Store> {
  const database = await Database.open(join(home, DATABASE_FILE));
  const owners = new Owners(join(home, "owners"));
  const journal = new SqliteJournal(database, { redactor, clock, keyPath: join(home, "journal.key") });
  const ledger = new Ledger(database, journal, owners, clock);
  const runs = new RunRegistry(database, journal, owners, ledger, clock);
  return {
    journal,
    runs,
    ledger,
    owners,
    workspaces: new Workspaces(database, owners),
    queue: new Queue(database),
    outbox: new Outbox(database, clock),
    users: new Users(database, clock),
    database,
    redactorOf: (run) => journal.secrets.redactorOf(run),
    learnSecrets(run, secrets) {
      for (const id of journal.secrets.add(run, secrets)) journal.redactAgain(id);
    },
    rewriteEvents: (run, change) => journal.rewrite(run, change),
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
