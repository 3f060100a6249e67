import type { Args } from "../protocol/conversation.ts";
import type { Database } from "./database.ts";
import { Memories, type NewMemory } from "./memories.ts";

export interface FailedCall {
  user: string;
  workspace: string;
  category: string;
  tool: string;
  /** Without the parts that differ from one time to the next. */
  error: string;
  args: Args;
}

export interface Fix {
  args: Args;
  /** Packages to install first. */
  install?: Args;
}

/** Fixes that worked. Callers pass redacted values. */
export class Fixes {
  constructor(private readonly database: Database) {}

  /** Each fix has a lesson among the user's memories, by which it is found and forgotten. */
  remember(failed: FailedCall, fix: Fix, lesson: Pick<NewMemory, "text" | "secrecy" | "at"> & { run: string }): void {
    const { database } = this;
    const { user, workspace, category, tool, error } = failed;
    const args = JSON.stringify(failed.args);
    database.transaction(() => {
      // The new row gets a number of its own, so that the old lesson takes only the old fix with it.
      const { id } = database.get<{ id: number }>(
        `INSERT OR REPLACE INTO fixes (id, user_id, workspace, category, tool, error, args, fix, run_id, at)
         VALUES ((SELECT max(id) + 1 FROM fixes), ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
        ...[user, workspace, category, tool, error, args, JSON.stringify(fix), lesson.run, lesson.at],
      )!;
      const key = JSON.stringify([tool, error, args]);
      new Memories(database, user).put({ ...lesson, kind: "lesson", scope: workspace, key, fix: id });
    });
  }

  /** Fixes of the same error in the same place: that of the same call first, then the newest. */
  recall(
    { user, workspace, tool, error, args }: FailedCall,
  ): { failed: Args; fix: Fix; exact: boolean; secrecy: number }[] {
    return this.database.all<{ args: string; fix: string; exact: number; secrecy: number }>(
      `SELECT args, fix, args = ? AS exact, (SELECT secrecy FROM memories WHERE fix_id = fixes.id) AS secrecy
       FROM fixes WHERE user_id = ? AND workspace = ? AND tool = ? AND error = ?
       ORDER BY exact DESC, at DESC LIMIT 3`,
      ...[JSON.stringify(args), user, workspace, tool, error],
    ).map((row) => ({
      failed: JSON.parse(row.args),
      fix: JSON.parse(row.fix),
      exact: Boolean(row.exact),
      secrecy: row.secrecy,
    }));
  }
}
