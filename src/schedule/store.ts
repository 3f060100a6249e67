import type { RunStatus } from "../protocol/events.ts";
import type { Database } from "../store/database.ts";
import { type DeliveryStatus, NOTICE_TEXT } from "../store/outbox.ts";

export type NotifyRule = "always" | "failure" | "change";

/** What a user can change about a job, besides its plan. */
export interface JobSettings {
  name: string;
  /** The task for display, with its secrets redacted. */
  task: string;
  /** A text to send in place of any work. Such a job has no plan, no folder and no runs. */
  reminder?: string;
  /** As the user wrote it. It is read in `zone`, counting from `createdAt`. */
  when: string;
  zone: string;
  createdAt: number;
  /** The only slot of a job that runs once. */
  atMs?: number;
  catchUpMs: number;
  notify: NotifyRule;
  /** The private addresses that a person admitted on the job's card. */
  privateHosts?: string[];
}

/**
 * A job refers to runs for its plan and its last answer. These may hold secrets, which only the journal stores safely.
 */
export interface Job extends JobSettings {
  id: string;
  user: string;
  /** The folder that its plan was approved for. `folderOf` tells where that is now. */
  workspace: string;
  /** The same folder, relative to its project or else to agentcore's home, if it is inside one of them. */
  place?: { project?: string; path: string };
  /** The dry run whose plan, grant and budget were approved. */
  pinnedRun?: string;
  /** The proposal that was last approved. */
  accepted?: string;
  /** The dry run that has been shown for approval. */
  proposedRun?: string;
  /** A change that has been shown for approval. */
  change?: { id: string; terms: Partial<JobSettings>; isNewWork: boolean };
  /** A job run that had to be repaired, from which a better plan can be made. */
  repairedRun?: string;
  /** The first slot that is not in the history yet. */
  nextMs?: number;
  /** Why it is paused. */
  paused?: string;
  /** How many job runs in a row have failed. */
  failures: number;
  /** Set while job runs fail because a server is down. Slots before `retryMs` are skipped. */
  outage?: { sinceMs: number; toldMs: number; retryMs: number; failures: number };
  /** The last job run that succeeded. The next one is compared with it. */
  baseline?: { run: string; digest?: string };
}

/** A draft waits for its first approval, and never runs. */
export function isDraft({ pinnedRun, accepted }: Job): boolean {
  return pinnedRun === undefined && accepted === undefined;
}

/** A job that met an outage in its last slot has no later one to recover in, so that job run is resumed. */
export function retriesLastRun({ nextMs, outage }: Job): boolean {
  return nextMs === undefined && outage !== undefined;
}

export interface HistoryEntry {
  n: number;
  job: string;
  outcome: "run" | "missed" | "skipped";
  firstMs: number;
  lastMs: number;
  /** How many slots the entry covers. A job run that was started by hand covers none. */
  count: number;
  reason?: string;
  run?: string;
  /** How the job run stopped, as of event `seq` of its run. */
  status?: RunStatus;
  seq?: number;
  changed?: boolean;
}

export interface SentNotice extends DeliveryStatus {
  text: string;
  /** A tick has put it on standard output, for cron to mail. */
  printed: boolean;
}

/** The key of an entry's run. The outbox keys of its notices begin with it. */
export function keyOf({ job, n }: Pick<HistoryEntry, "job" | "n">): string {
  return `job/${job}/${n}/`;
}

/** Stores jobs and their history. Change a job through `update`, which reads and writes it in one transaction. */
export class Jobs {
  constructor(private readonly database: Database) {}

  /** All jobs and drafts, oldest first. */
  all(): Job[] {
    return this.database.all<{ job: string }>("SELECT job FROM jobs ORDER BY rowid").map(({ job }) => JSON.parse(job));
  }

  get(id: string): Job | undefined {
    const row = this.database.get<{ job: string }>("SELECT job FROM jobs WHERE id = ?", id);
    return row && JSON.parse(row.job);
  }

  add(job: Job): void {
    this.database.run("INSERT INTO jobs VALUES (?, ?, ?, ?)", job.id, job.user, job.name, JSON.stringify(job));
  }

  /** Calls `change` on the current job and stores the changed job. Does nothing if the job has been removed. */
  update<T>(id: string, change: (job: Job) => T): T | undefined {
    return this.database.transaction(() => {
      const job = this.get(id);
      if (!job) return undefined;
      const result = change(job);
      const sql = "UPDATE jobs SET job = ?1, name = ?3 WHERE id = ?2 AND job != ?1";
      this.database.run(sql, JSON.stringify(job), id, job.name);
      return result;
    });
  }

  remove(id: string): void {
    this.database.transaction(() => {
      this.database.run("DELETE FROM jobs WHERE id = ?", id);
      this.database.run("DELETE FROM job_history WHERE job_id = ?", id);
    });
  }

  /** Adds a history entry. Missed or skipped slots extend the last entry if it has the same outcome and reason. */
  record(entry: Omit<HistoryEntry, "n">): HistoryEntry {
    const [last] = this.history([entry.job], 1);
    if (last && entry.outcome !== "run" && last.outcome === entry.outcome && last.reason === entry.reason) {
      return this.rewrite({ ...last, lastMs: entry.lastMs, count: last.count + entry.count });
    }
    const sql = "INSERT INTO job_history (job_id, outcome, entry) VALUES (?, ?, ?) RETURNING n";
    const { n } = this.database.get<{ n: number }>(sql, entry.job, entry.outcome, JSON.stringify(entry))!;
    return { ...entry, n };
  }

  rewrite(entry: HistoryEntry): HistoryEntry {
    this.database.run("UPDATE job_history SET entry = ? WHERE n = ?", JSON.stringify(entry), entry.n);
    return entry;
  }

  entry(n: number): HistoryEntry | undefined {
    return this.#entries("WHERE n = ?", n)[0];
  }

  /** Job runs never overlap, so only this one can be unfinished. */
  latestJobRun(job: string): HistoryEntry | undefined {
    return this.#entries("WHERE job_id = ? AND outcome = 'run' ORDER BY n DESC LIMIT 1", job)[0];
  }

  /** Newest first. */
  history(jobs: string[], limit: number): HistoryEntry[] {
    return jobs.flatMap((job) => this.#entries("WHERE job_id = ? ORDER BY n DESC LIMIT ?", job, limit))
      .sort((a, b) => b.n - a.n).slice(0, limit);
  }

  /** Oldest first. */
  noticesOf(entry: HistoryEntry): SentNotice[] {
    const sql = `SELECT ${NOTICE_TEXT} AS text, state, error, id <= outbox_id AND state != 'sent' AS printed
      FROM outbox, last_tick WHERE key >= ?1 AND key < ?1 || '~' ORDER BY id`;
    return this.database.all<SentNotice>(sql, keyOf(entry))
      .map((row) => ({ ...row, error: row.error ?? undefined, printed: Boolean(row.printed) }));
  }

  /** The notices of one job, or of all, that neither a bot nor a tick has passed on. */
  undelivered(job?: string): { count: number; error?: string } {
    const rows = this.database.all<{ error: string | null }>(
      `SELECT error FROM outbox, last_tick WHERE key >= ?1 AND key < ?1 || '~' AND state != 'sent' AND id > outbox_id
       ORDER BY id`,
      job === undefined ? "job/" : `job/${job}/`,
    );
    return { count: rows.length, error: rows.findLast(({ error }) => error)?.error ?? undefined };
  }

  noteTick(atMs: number): void {
    this.database.run("UPDATE last_tick SET at = ?", atMs);
  }

  lastTickMs(): number | undefined {
    return this.database.get<{ at: number | null }>("SELECT at FROM last_tick")?.at ?? undefined;
  }

  /** The jobs' notices that have not been delivered, and that no tick has taken yet. */
  takeNotices(): string[] {
    return this.database.transaction(() => {
      const notices = this.database.all<{ text: string }>(
        `SELECT ${NOTICE_TEXT} AS text FROM outbox, last_tick
         WHERE id > outbox_id AND key LIKE 'job/%' AND state != 'sent' ORDER BY id`,
      );
      this.database.run("UPDATE last_tick SET outbox_id = coalesce((SELECT max(id) FROM outbox), 0)");
      return notices.map(({ text }) => text);
    });
  }

  #entries(clause: string, ...values: (string | number)[]): HistoryEntry[] {
    return this.database.all<{ n: number; entry: string }>(`SELECT n, entry FROM job_history ${clause}`, ...values)
      .map(({ n, entry }) => ({ ...JSON.parse(entry), n }));
  }
}
