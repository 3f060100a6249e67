import { InputError, NotFoundError } from "../base/errors.ts";
import type { Clock } from "../base/wait.ts";
import type { EventOf, RunEvent, RunStatus } from "../protocol/events.ts";
import { type RunSummary, summaryOf } from "../protocol/run_result.ts";
import { foldRun, type RunView } from "../protocol/run_view.ts";
import { CRASH } from "./crashes.ts";
import type { Database } from "./database.ts";
import type { SqliteJournal, Stamp } from "./journal.ts";
import type { Ledger } from "./ledger.ts";
import type { Owners } from "./owners.ts";
import { textsOf, unpackTexts } from "./texts.ts";

const ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789";

/** Every letter is random, so two or three of them are usually a unique prefix. */
export function newId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(10));
  return Array.from(bytes, (byte) => ID_LETTERS[byte % ID_LETTERS.length]).join("");
}

export interface RunFilter {
  limit: number;
  /** Text in the task or the id. */
  search?: string;
  user?: string;
  /** Only runs older than this one, for paging. */
  before?: string;
  statuses?: RunStatus[];
  /** Only the runs of the job with this id. */
  job?: string;
  /** Only runs in which something has happened since then. */
  sinceMs?: number;
}

/** SQLite's `lower` knows only ASCII, so other text is searched with a pattern that has both cases of each letter. */
function caselessGlob(text: string): string | null {
  if (/^\p{ASCII}*$/u.test(text)) return null;
  return `*${text.replace(/[\p{L}*?[]/gu, (character) => `[${character}${character.toUpperCase()}]`)}*`;
}

/** Leaves out child runs, and the closed dry runs that only hold a job's plan. */
const LISTED = "delegator IS NULL AND (key GLOB 'job/*/plan/*' AND summary ->> 'status' = 'cancelled') IS NOT TRUE";
const OF_USER = "user_id = coalesce(?1, user_id)";

interface RunRow {
  id: string;
  owner: string | null;
  summary: string;
  texts: string | null;
}

/**
 * The list of runs, and the process that owns each. Only that process executes the run. The column `delegator` holds
 * the parent of a child run.
 */
export class RunRegistry {
  constructor(
    private readonly database: Database,
    private readonly journal: SqliteJournal,
    private readonly owners: Owners,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  /**
   * Stores a run with its first events, and returns its id. This process owns the run, unless it is `queued` for the
   * daemon. If an earlier run has the same `key`, nothing is stored and the id of that run is returned.
   */
  create(
    id: string,
    events: { event: RunEvent; stamp?: Stamp }[],
    { key, queued }: { key?: string; queued?: boolean } = {},
  ): string {
    // A fork or a child copies text from a run that may have found secrets.
    const { parent, request: { delegated } } = events[0]?.event as EventOf<"run.started">;
    const source = parent?.run ?? delegated?.ancestors[0]?.run;
    const redactor = source === undefined ? undefined : this.journal.secrets.redactorOf(source);
    const prepared = events.map(({ event, stamp }) => this.journal.prepare(event, stamp, redactor));
    const { user, family, request } = prepared[0]?.event as EventOf<"run.started">;
    return this.database.transaction(() => {
      const earlier = key === undefined ? undefined : this.withKey(key);
      if (earlier) return earlier;
      this.database.run(
        `INSERT INTO runs (id, user_id, family, chat, delegator, key, at, owner, summary)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, '{}')`,
        ...[id, user, family, request.chat?.id ?? null, request.delegated?.ancestors[0]?.run ?? null],
        ...[key ?? null, this.clock.now(), this.owners.self()],
      );
      for (const event of prepared) this.journal.insert(id, event);
      if (queued) {
        this.database.run("INSERT INTO queue (run_id) VALUES (?)", id);
        this.release(id);
      }
      return id;
    });
  }

  withKey(key: string): string | undefined {
    return this.database.get<RunRow>("SELECT id FROM runs WHERE key = ?", key)?.id;
  }

  /** Turns an id, a unique prefix or `last` into an id. With `user`, other users' runs do not exist. */
  resolve(reference: string, user?: string): string {
    const [which, ...values] = reference === "last"
      ? [`AND ${LISTED} ORDER BY n DESC LIMIT 1`]
      : ["AND id >= ?2 AND id < ?2 || '~' AND ?2 != '' LIMIT 5", reference];
    const ids = this.database.all<RunRow>(`SELECT id FROM runs WHERE ${OF_USER} ${which}`, user ?? null, ...values)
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

  /** Newest first, without child runs. */
  list({ limit, search = "", user, before, statuses, job, sinceMs }: RunFilter): RunSummary[] {
    const text = search.toLowerCase();
    // The stored summary of a run that has an owner is out of date, so those runs are filtered afterwards.
    return this.#summaries(
      `WHERE ${OF_USER} AND ${LISTED} AND n < coalesce((SELECT n FROM runs WHERE id = ?2), 1e18)
         AND (?3 = '' OR owner IS NOT NULL OR instr(id, ?3) OR instr(lower(summary ->> 'task'), ?3)
              OR (?5 IS NOT NULL AND summary ->> 'task' GLOB ?5))
         AND (?6 IS NULL OR owner IS NOT NULL OR instr(?6, summary ->> 'status'))
         AND (?7 IS NULL OR key GLOB 'job/' || ?7 || '/*')
         AND (?8 IS NULL OR (SELECT at FROM events WHERE run_id = runs.id ORDER BY seq DESC LIMIT 1) >= ?8)
       ORDER BY n DESC LIMIT ?4 + (SELECT count(*) FROM runs WHERE owner IS NOT NULL)`,
      ...[user ?? null, before ?? null, text, limit, caselessGlob(text)],
      ...[statuses?.join() ?? null, job ?? null, sinceMs ?? null],
    ).filter(({ id, task, status }) =>
      `${id}\n${task.toLowerCase()}`.includes(text) && (statuses?.includes(status) ?? true)
    ).slice(0, limit);
  }

  /** The job that the run, or the run that it was forked from, belongs to. `isPlan` marks the dry run of its plan. */
  jobOf(id: string): { job: string; isPlan: boolean } | undefined {
    const sql = "SELECT key FROM runs WHERE id = (SELECT family FROM runs WHERE id = ?) AND key GLOB 'job/*'";
    const [, job, slot] = this.database.get<{ key: string }>(sql, id)?.key.split("/") ?? [];
    return job === undefined ? undefined : { job, isPlan: slot === "plan" };
  }

  /** A run and its forks, oldest first. */
  family(family: string): RunSummary[] {
    return this.#summaries("WHERE family = ? ORDER BY n", family);
  }

  /** Oldest first. */
  children(id: string): RunSummary[] {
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
    return this.database.all<RunRow>(
      `SELECT id, owner, summary, ${textsOf("runs")} AS texts FROM runs ${clause}`,
      ...values,
    )
      .map(({ id, owner, summary, texts }) => {
        if (owner) return summaryOf(foldRun(this.journal.entries(id)));
        const stored: RunSummary = JSON.parse(summary);
        return { ...stored, answer: unpackTexts(JSON.stringify(stored.answer), texts) };
      });
  }

  isOwned(id: string): boolean {
    this.sweep();
    return Boolean(this.database.get<RunRow>("SELECT owner FROM runs WHERE id = ?", id)?.owner);
  }

  /** Takes a run that no living process owns. */
  acquire(id: string): boolean {
    this.sweep();
    return this.database.run("UPDATE runs SET owner = ? WHERE id = ? AND owner IS NULL", this.owners.self(), id) > 0;
  }

  /** Gives up ownership of the run. If `known` is up to date, the journal is not read again. */
  release(id: string, known?: RunView): void {
    this.database.transaction(() => {
      const current = known && this.journal.entries(id, known.seq).length === 0;
      const summary = summaryOf(current ? known : foldRun(this.journal.entries(id)));
      this.journal.storeSummary(id, summary);
      this.database.run("UPDATE runs SET owner = NULL WHERE id = ?", id);
      this.database.run("DELETE FROM workspace_leases WHERE run_id = ?", id);
    });
  }

  /**
   * Cleans up after processes that crashed: their runs are marked as interrupted, and their reservations are charged.
   */
  sweep(): void {
    const owners = this.database.all<{ owner: string }>("SELECT DISTINCT owner FROM runs WHERE owner IS NOT NULL");
    for (const { owner } of owners) {
      if (this.owners.isAlive(owner)) continue;
      const seenMs = this.owners.lastSeenMs(owner) ?? 0;
      this.database.transaction(() => {
        for (const { id } of this.database.all<RunRow>("SELECT id FROM runs WHERE owner = ?", owner)) {
          const { status, updatedAt } = foldRun(this.journal.entries(id));
          if (status === "running") this.journal.insert(id, { event: CRASH, at: Math.max(seenMs, updatedAt) });
          this.ledger.chargeAbandoned();
          this.release(id);
        }
      });
      this.owners.forget(owner);
    }
  }
}
