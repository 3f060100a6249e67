import type { User } from "../protocol/user.ts";
import type { Clock } from "../base/wait.ts";
import type { Database } from "./database.ts";

/** An `mcp` token opens only the MCP endpoint, so that a client cannot use it to approve its own calls. */
export type TokenKind = "token" | "mcp";
type CredentialKind = TokenKind | "code";

/** Stores the users that were added by a command, their paired accounts, and the hashes of tokens and pairing codes. */
export class Users {
  constructor(private readonly database: Database, private readonly clock: Clock) {}

  all(): User[] {
    return this.database.all<{ user: string }>("SELECT user FROM users ORDER BY id").map((row) => JSON.parse(row.user));
  }

  put(user: User): void {
    this.database.run("INSERT OR REPLACE INTO users VALUES (?, ?)", user.id, JSON.stringify(user));
  }

  remove(id: string): void {
    this.database.transaction(() => {
      this.database.run("DELETE FROM users WHERE id = ?", id);
      this.revoke(id);
    });
  }

  /** Every name that a user has had, and whether it has been seen without one since. */
  names(): Map<string, { vacant: boolean }> {
    const rows = this.database.all<{ name: string; vacant: number }>("SELECT name, vacant FROM user_names");
    return new Map(rows.map(({ name, vacant }) => [name, { vacant: vacant === 1 }]));
  }

  markName(name: string, { vacant }: { vacant: boolean }): void {
    this.database.run("INSERT OR REPLACE INTO user_names VALUES (?, ?)", name, Number(vacant));
  }

  /** Removes the user's tokens, pairing codes and paired accounts. Those in the settings are not affected. */
  revoke(id: string): void {
    for (const table of ["platform_ids", "credentials"]) {
      this.database.run(`DELETE FROM ${table} WHERE user_id = ?`, id);
    }
  }

  link(id: string, platform: string, platformId: string): void {
    this.database.transaction(() => {
      this.database.run("DELETE FROM platform_ids WHERE user_id = ? AND platform = ?", id, platform);
      this.database.run("INSERT OR REPLACE INTO platform_ids VALUES (?, ?, ?)", platform, platformId, id);
    });
  }

  platformsOf(id: string): Record<string, string> {
    const rows = this.database.all<{ platform: string; platform_id: string }>(
      "SELECT * FROM platform_ids WHERE user_id = ?",
      id,
    );
    return Object.fromEntries(rows.map((row) => [row.platform, row.platform_id]));
  }

  addCredential(kind: CredentialKind, hash: string, id: string, expiresAtMs?: number): void {
    this.database.run("INSERT INTO credentials VALUES (?, ?, ?, ?)", hash, kind, id, expiresAtMs ?? null);
  }

  /** Returns the id of the credential's user. A pairing code works only once. */
  redeem(kind: CredentialKind, hash: string): string | undefined {
    const valid = "credentials WHERE hash = ? AND kind = ? AND coalesce(expires_at, 1e18) > ?";
    const sql = kind === "code" ? `DELETE FROM ${valid} RETURNING user_id` : `SELECT user_id FROM ${valid}`;
    return this.database.get<{ user_id: string }>(sql, hash, kind, this.clock.now())?.user_id;
  }
}
