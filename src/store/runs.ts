import { InputError, NotFoundError } from "../protocol/errors.ts";
import type { EventOf, RunEvent } from "../protocol/events.ts";
import { type RunSummary, summaryOf } from "../protocol/run_result.ts";
import { foldRun, type RunView } from "../protocol/run_view.ts";
import type { Clock } from "../protocol/wait.ts";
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

export interface RunFilter {
  limit: number;
  /** Text in the task or the id. */
  search?: string;
  user?: string;
  /** Only runs older than this one, for paging. */
  before?: string;
}

const OF_USER = "user_id = coalesce(?1, user_id)";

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
    private readonly clock: Clock,
  ) {}

  /**
   * Stores a run with its first events, owned by this process or, if `queued`, left for the daemon. Returns its id, which
   * is that of an earlier run if one has the same `key`.
   */
  async create(
    id: string,
    events: { event: RunEvent; stamp?: Stamp }[],
    { key, queued }: { key?: string; queued?: boolean } = {},
  ): Promise<string> {
    const drafts = await Promise.all(events.map(({ event, stamp }) => this.journal.draft(event, stamp)));
    return this.database.transaction(() => {
      const earlier = key === undefined ? undefined : this.withKey(key);
      if (earlier) return earlier;
      const { user, family, request } = drafts[0]?.event as EventOf<"run.started">;
      this.database.run(
        `INSERT INTO runs (id, user_id, family, chat, delegator, key, at, owner, summary)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, '{}')`,
        ...[id, user, family, request.chat?.id ?? null, request.delegated?.ancestors[0]?.run ?? null],
        ...[key ?? null, this.clock.now(), this.owners.self()],
      );
      for (const draft of drafts) this.journal.insert(id, draft);
      if (queued) {
        this.database.run("INSERT INTO queue (run_id) VALUES (?)", id);
        this.release(id);
      }
      return id;
    });
  }

  withKey(key: string): string | undefined {
    return this.database.get<Row>("SELECT id FROM runs WHERE key = ?", key)?.id;
  }

  /** Turns an id, a unique prefix or `last` into an id. With `user`, other users' runs do not exist. */
  resolve(reference: string, user?: string): string {
    const [which, ...values] = reference === "last"
      ? ["AND delegator IS NULL ORDER BY n DESC LIMIT 1"]
      : ["AND id >= ?2 AND id < ?2 || '~' AND ?2 != '' LIMIT 5", reference];
    const ids = this.database.all<Row>(`SELECT id FROM runs WHERE ${OF_USER} ${which}`, user ?? null, ...values)
      .map((row) => row.id);
    if (ids.length > 1) {
      throw new InputError(`"${reference}" fits several runs: ${ids.join(", ")}. Give more of the id.`);
    }
    if (ids[0]) return ids[0];
    throw new NotFoundError(
      reference === "last"
        ? "There are no runs yet."
        : `There is no run "${reference}". \`agentcore runs\` lists them.`,
    );
  }

  /** How many runs a user has started since then, counting no further than `most`. */
  countSince(user: string, sinceMs: number, most: number): number {
    const sql = "SELECT at FROM runs WHERE user_id = ? AND delegator IS NULL ORDER BY n DESC LIMIT ?";
    return this.database.all<{ at: number }>(sql, user, most).filter(({ at }) => at >= sinceMs).length;
  }

  view(id: string): RunView {
    this.sweep();
    return foldRun(this.journal.entries(id));
  }

  /** Newest first, without sub-agents. */
  list({ limit, search = "", user, before }: RunFilter): RunSummary[] {
    const text = search.toLowerCase();
    return this.#summaries(
      `WHERE ${OF_USER} AND delegator IS NULL AND n < coalesce((SELECT n FROM runs WHERE id = ?2), 1e18)
         AND (?3 = '' OR owner IS NOT NULL OR instr(id, ?3) OR instr(lower(summary ->> 'task'), ?3))
       ORDER BY n DESC LIMIT ?4`,
      ...[user ?? null, before ?? null, text, limit],
    ).filter(({ id, task }) => `${id}\n${task.toLowerCase()}`.includes(text));
  }

  /** A run and its forks, oldest first. */
  family(family: string): RunSummary[] {
    return this.#summaries("WHERE family = ? ORDER BY n", family);
  }

  /** Oldest first. */
  subAgents(id: string): RunSummary[] {
    return this.#summaries("WHERE delegator = ? ORDER BY n", id);
  }

  /** A user's runs in a chat, oldest first. */
  chat(chat: string, user: string): RunSummary[] {
    return this.#summaries("WHERE chat = ? AND user_id = ? ORDER BY n", chat, user);
  }

  /** The ids of a user's chats, the one last used first. */
  chats(user: string, limit: number): string[] {
    const sql =
      "SELECT chat FROM runs WHERE chat IS NOT NULL AND user_id = ? GROUP BY chat ORDER BY max(n) DESC LIMIT ?";
    return this.database.all<{ chat: string }>(sql, user, limit).map((row) => row.chat);
  }

  #summaries(clause: string, ...values: (string | number | null)[]): RunSummary[] {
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
