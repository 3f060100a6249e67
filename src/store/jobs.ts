import type { RunStatus } from "../protocol/events.ts";
import type { Database } from "./database.ts";
import type { Delivery } from "./outbox.ts";

export type NotifyRule = "always" | "failure" | "change";

/** Plans and answers are named by their runs, since only the journal can keep a secret that they may hold. */
export interface Job {
  id: string;
  user: string;
  name: string;
  /** Redacted, and only for showing. */
  task: string;
  workspace: string;
  /** As the user wrote it. It is read in `zone`, counting from `createdAt`. */
  when: string;
  zone: string;
  createdAt: number;
  catchUpMs: number;
  notify: NotifyRule;
  /** The dry run whose plan, grant and budget were approved. A job without one is a draft. */
  pinnedRun?: string;
  /** The dry run that has been shown for approval. */
  proposedRun?: string;
  /** A firing that had to be repaired, from which a better plan can be made. */
  repairedRun?: string;
  /** The first slot that has not been accounted for. */
  nextMs?: number;
  /** Why it is paused. */
  paused?: string;
  /** In a row. */
  failures: number;
  /** The last good firing. */
  baseline?: { run: string; digest?: string };
}

export interface HistoryEntry {
  n: number;
  job: string;
  outcome: "run" | "missed" | "skipped";
  firstMs: number;
  lastMs: number;
  /** How many slots it accounts for: none, for a firing that someone asked for. */
  count: number;
  reason?: string;
  run?: string;
  /** How the firing stopped, as of event `seq` of its run. */
  status?: RunStatus;
  seq?: number;
  changed?: boolean;
}

export interface SentNotice extends Delivery {
  text: string;
  /** A tick has put it on standard output, for cron to mail. */
  printed: boolean;
}

/** The start of the outbox keys of an entry's notices, and the key of its run. */
export function keyOf({ job, n }: Pick<HistoryEntry, "job" | "n">): string {
  return `job/${job}/${n}/`;
}

/** Jobs and their history. Whoever reads one to change it does both in one transaction. */
export class Jobs {
  constructor(private readonly database: Database) {}

  /** Drafts too, oldest first. */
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

  /** Stores what `change` does to the job as it is now. It is not called for a job that has been removed. */
  update<T>(id: string, change: (job: Job) => T): T | undefined {
    return this.database.transaction(() => {
      const job = this.get(id);
      if (!job) return undefined;
      const result = change(job);
      this.database.run("UPDATE jobs SET job = ?1 WHERE id = ?2 AND job != ?1", JSON.stringify(job), id);
      return result;
    });
  }

  remove(id: string): void {
    this.database.transaction(() => {
      this.database.run("DELETE FROM jobs WHERE id = ?", id);
      this.database.run("DELETE FROM job_history WHERE job_id = ?", id);
    });
  }

  /** Slots that were not run join the entry before them, if that has the same outcome and reason. */
  record(entry: Omit<HistoryEntry, "n">): HistoryEntry {
    const [last] = this.history([entry.job], 1);
    if (last && entry.outcome !== "run" && last.outcome === entry.outcome && last.reason === entry.reason) {
      return this.rewrite({ ...last, lastMs: entry.lastMs, count: last.count + entry.count });
    }
    const sql = "INSERT INTO job_history (job_id, outcome, entry) VALUES (?, ?, ?) RETURNING n";
    return {
      ...entry,
      n: this.database.get<{ n: number }>(sql, entry.job, entry.outcome, JSON.stringify(entry))?.n ?? 0,
    };
  }

  rewrite(entry: HistoryEntry): HistoryEntry {
    this.database.run("UPDATE job_history SET entry = ? WHERE n = ?", JSON.stringify(entry), entry.n);
    return entry;
  }

  entry(n: number): HistoryEntry | undefined {
    return this.#entries("WHERE n = ?", n)[0];
  }

  /** Firings never overlap, so only this one can be unfinished. */
  latestFiring(job: string): HistoryEntry | undefined {
    return this.#entries("WHERE job_id = ? AND outcome = 'run' ORDER BY n DESC LIMIT 1", job)[0];
  }

  /** Newest first. */
  history(jobs: string[], limit: number): HistoryEntry[] {
    return jobs.flatMap((job) => this.#entries("WHERE job_id = ? ORDER BY n DESC LIMIT ?", job, limit))
      .sort((a, b) => b.n - a.n).slice(0, limit);
  }

  /** Oldest first. */
  noticesOf(entry: HistoryEntry): SentNotice[] {
    const sql = `SELECT text, state, error, id <= outbox_id AND state != 'sent' AS printed FROM outbox, last_tick
      WHERE key >= ?1 AND key < ?1 || '~' ORDER BY id`;
    return this.database.all<SentNotice>(sql, keyOf(entry))
      .map((row) => ({ ...row, error: row.error ?? undefined, printed: Boolean(row.printed) }));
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
        "SELECT text FROM outbox, last_tick WHERE id > outbox_id AND key LIKE 'job/%' AND state != 'sent' ORDER BY id",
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
