import type { Database } from "./database.ts";

export interface Queued<Resume> {
  n: number;
  run: string;
  /** Set when someone asked for the run to be resumed, which alone may retry one that failed or was cancelled. */
  resume?: Resume;
}

/** Runs that the daemon is to work on. A run stays here until it stops, so that a restart finds it again. */
export class Queue {
  constructor(private readonly database: Database) {}

  add(run: string, resume?: object): Promise<void> {
    const sql = "INSERT OR REPLACE INTO queue (run_id, resume) VALUES (?, ?)";
    return Promise.resolve(void this.database.run(sql, run, resume ? JSON.stringify(resume) : null));
  }

  /** Those that nobody owns, oldest first. */
  waiting<Resume>(limit: number): Promise<Queued<Resume>[]> {
    const rows = this.database.all<{ n: number; run: string; resume: string | null }>(
      "SELECT q.n, run_id AS run, resume FROM queue q JOIN runs ON id = run_id WHERE owner IS NULL ORDER BY q.n LIMIT ?",
      limit,
    );
    return Promise.resolve(
      rows.map(({ n, run, resume }) => ({ n, run, resume: resume ? JSON.parse(resume) : undefined })),
    );
  }

  /** A resume is asked for once. It must not retry the run again after a restart. */
  forgetResume(n: number): Promise<void> {
    return Promise.resolve(void this.database.run("UPDATE queue SET resume = NULL WHERE n = ?", n));
  }

  has(run: string): Promise<boolean> {
    return Promise.resolve(Boolean(this.database.get("SELECT 1 FROM queue WHERE run_id = ?", run)));
  }

  size(): Promise<number> {
    return Promise.resolve(this.database.get<{ size: number }>("SELECT count(*) AS size FROM queue")?.size ?? 0);
  }

  /** With `n`, only that entry: the run may have been queued again meanwhile. */
  remove(run: string, n?: number): Promise<void> {
    return Promise.resolve(
      void this.database.run("DELETE FROM queue WHERE run_id = ? AND n = coalesce(?, n)", run, n ?? null),
    );
  }
}
