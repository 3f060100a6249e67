import type { Args } from "../protocol/conversation.ts";
import type { Database } from "./database.ts";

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

  remember({ user, workspace, category, tool, error, args }: FailedCall, fix: Fix, run: string, atMs: number): void {
    this.database.run(
      `INSERT OR REPLACE INTO fixes (user_id, workspace, category, tool, error, args, fix, run_id, at)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[user, workspace, category, tool, error, JSON.stringify(args), JSON.stringify(fix), run, atMs],
    );
  }

  /** Fixes of the same error in the same place: that of the same call first, then the newest. */
  recall({ user, workspace, tool, error, args }: FailedCall): { failed: Args; fix: Fix; exact: boolean }[] {
    return this.database.all<{ args: string; fix: string; exact: number }>(
      `SELECT args, fix, args = ? AS exact FROM fixes WHERE user_id = ? AND workspace = ? AND tool = ? AND error = ?
       ORDER BY exact DESC, at DESC LIMIT 3`,
      ...[JSON.stringify(args), user, workspace, tool, error],
    ).map((row) => ({ failed: JSON.parse(row.args), fix: JSON.parse(row.fix), exact: Boolean(row.exact) }));
  }
}
