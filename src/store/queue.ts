import type { Database } from "./database.ts";

export interface Queued<Resume> {
  n: number;
  run: string;
  /** Set when someone asked to resume the run. Only then may a failed or cancelled run start again. */
  resume?: Resume;
}

/** Runs that the daemon is to work on. A run stays here until it stops, so that a restart finds it again. */
export class Queue {
  constructor(private readonly database: Database) {}

  add(run: string, resume?: object): void {
    const sql = "INSERT OR REPLACE INTO queue (run_id, resume) VALUES (?, ?)";
    this.database.run(sql, run, resume ? JSON.stringify(resume) : null);
  }

  /** The queued runs that no process owns, oldest first. */
  waiting<Resume>(limit: number): Queued<Resume>[] {
    const rows = this.database.all<{ n: number; run: string; resume: string | null }>(
      "SELECT q.n, run_id AS run, resume FROM queue q JOIN runs ON id = run_id WHERE owner IS NULL ORDER BY q.n LIMIT ?",
      limit,
    );
    return rows.map(({ n, run, resume }) => ({ n, run, resume: resume ? JSON.parse(resume) : undefined }));
  }

  /** Clears the request to resume, so that a restart of the daemon does not resume the run a second time. */
  forgetResume(n: number): void {
    this.database.run("UPDATE queue SET resume = NULL WHERE n = ?", n);
  }

  has(run: string): boolean {
    return Boolean(this.database.get("SELECT 1 FROM queue WHERE run_id = ?", run));
  }

  size(): number {
    return this.database.get<{ size: number }>("SELECT count(*) AS size FROM queue")?.size ?? 0;
  }

  /** With `n`, removes only that entry, because the run may have been queued again in the meantime. */
  remove(run: string, n?: number): void {
    this.database.run("DELETE FROM queue WHERE run_id = ? AND n = coalesce(?, n)", run, n ?? null);
  }
}
