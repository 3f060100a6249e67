import { InputError } from "../protocol/errors.ts";
import type { RunEvent } from "../protocol/events.ts";
import { type RunSummary, summaryOf } from "../protocol/run_result.ts";
import { foldRun, type RunView } from "../protocol/run_view.ts";
import type { Database } from "./database.ts";
import type { SqliteJournal, Stamp } from "./journal.ts";
import type { Ledger } from "./ledger.ts";
import type { Owners } from "./owners.ts";

const ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789";

/** Random throughout, so that two or three letters are usually a unique prefix. */
export function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(10)), (byte) => ID_LETTERS[byte % ID_LETTERS.length]).join(
    "",
  );
}

interface Row {
  id: string;
  owner: string | null;
  summary: string;
}

/** The list of runs, and who owns each. Only its owner executes a run. */
export class Runs {
  constructor(
    private readonly database: Database,
    private readonly journal: SqliteJournal,
    private readonly owners: Owners,
    private readonly ledger: Ledger,
  ) {}

  /** Stores a run with its first events, owned by this process. */
  async create(id: string, events: { event: RunEvent; stamp?: Stamp }[]): Promise<void> {
    const drafts = await Promise.all(events.map(({ event, stamp }) => this.journal.draft(event, stamp)));
    const view = foldRun(drafts.map(({ event }, seq) => ({ ...event, run: id, seq, at: 0 })));
    this.database.transaction(() => {
      this.database.run(
        "INSERT INTO runs (id, user_id, family, chat, owner, summary) VALUES (?, ?, ?, ?, ?, '')",
        id,
        view.user,
        view.family,
        view.request.chat?.id ?? null,
        this.owners.self(),
      );
      for (const draft of drafts) this.journal.insert(id, draft);
    });
  }

  /** Turns an id, a unique prefix or `last` into an id. */
  resolve(reference: string): string {
    const rows = reference === "last"
      ? this.database.all<Row>("SELECT id FROM runs ORDER BY n DESC LIMIT 1")
      : this.database.all<Row>("SELECT id FROM runs WHERE id >= ?1 AND id < ?1 || '~' AND ?1 != '' LIMIT 5", reference);
    const ids = rows.map((row) => row.id);
    if (ids.length > 1) {
      throw new InputError(`"${reference}" fits several runs: ${ids.join(", ")}. Give more of the id.`);
    }
    if (ids[0]) return ids[0];
    throw new InputError(
      reference === "last"
        ? "There are no runs yet."
        : `There is no run "${reference}". \`agentcore runs\` lists them.`,
    );
  }

  view(id: string): RunView {
    this.sweep();
    return foldRun(this.journal.entries(id));
  }

  /** Newest first. */
  list(options: { limit: number; search?: string }): RunSummary[] {
    return this.#summaries(
      "WHERE ?1 = '' OR owner IS NOT NULL OR instr(id, ?1) OR instr(lower(summary ->> 'task'), ?1) ORDER BY n DESC LIMIT ?2",
      options.search?.toLowerCase() ?? "",
      options.limit,
    ).filter(({ id, task }) => `${id}\n${task.toLowerCase()}`.includes(options.search?.toLowerCase() ?? ""));
  }

  /** A run and its forks, oldest first. */
  family(family: string): RunSummary[] {
    return this.#summaries("WHERE family = ? ORDER BY n", family);
  }

  /** The runs of a chat, oldest first. */
  chat(chat: string): RunSummary[] {
    return this.#summaries("WHERE chat = ? ORDER BY n", chat);
  }

  /** The ids of chats, the one last used first. */
  chats(limit: number): string[] {
    const sql = "SELECT chat FROM runs WHERE chat IS NOT NULL GROUP BY chat ORDER BY max(n) DESC LIMIT ?";
    return this.database.all<{ chat: string }>(sql, limit).map((row) => row.chat);
  }

  #summaries(clause: string, ...values: (string | number)[]): RunSummary[] {
    this.sweep();
    return this.database.all<Row>(`SELECT id, owner, summary FROM runs ${clause}`, ...values)
      .map((row) => row.owner ? summaryOf(foldRun(this.journal.entries(row.id))) : JSON.parse(row.summary));
  }

  isOwned(id: string): boolean {
    this.sweep();
    return Boolean(this.database.get<Row>("SELECT owner FROM runs WHERE id = ?", id)?.owner);
  }

  /** Takes a run that no living process owns. */
  acquire(id: string): boolean {
    this.sweep();
    return this.database.run("UPDATE runs SET owner = ? WHERE id = ? AND owner IS NULL", this.owners.self(), id) > 0;
  }

  /** Gives the run up. `known` saves reading the journal again if it is up to date. */
  release(id: string, known?: RunView): void {
    this.database.transaction(() => {
      const current = known && this.journal.entries(id, known.seq).length === 0;
      const summary = summaryOf(current ? known : foldRun(this.journal.entries(id)));
      this.database.run("UPDATE runs SET owner = NULL, summary = ? WHERE id = ?", JSON.stringify(summary), id);
      this.database.run("DELETE FROM workspace_leases WHERE run_id = ?", id);
    });
  }

  /** Tidies up after processes that died: their runs are interrupted, and their reservations are charged. */
  sweep(): void {
    const owners = this.database.all<{ owner: string }>("SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL");
    for (const { owner } of owners) {
      if (this.owners.isAlive(owner)) continue;
      const seenMs = this.owners.lastSeenMs(owner) ?? 0;
      this.database.transaction(() => {
        for (const { id } of this.database.all<Row>("SELECT id FROM runs WHERE owner = ?", owner)) {
          const { status, updatedAt } = foldRun(this.journal.entries(id));
          const event = {
            type: "run.stopped",
            status: "interrupted",
            early: true,
            error: "Its process died.",
          } as const;
          if (status === "running") this.journal.insert(id, { event, at: Math.max(seenMs, updatedAt) });
          this.ledger.chargeAbandoned();
          this.release(id);
        }
      });
      this.owners.forget(owner);
    }
  }
}
