import { isWithin } from "../base/paths.ts";
import type { Database } from "./database.ts";
import type { Owners } from "./owners.ts";

/** What is known about folders: which run is writing one, and which the user trusts. */
export class Workspaces {
  constructor(private readonly database: Database, private readonly owners: Owners) {}

  /** Lets one run at a time write a folder, nested folders included. If another run holds the lease, returns its id. */
  lease(run: string, path: string): string | undefined {
    type LeaseRow = { run_id: string; path: string; owner: string };
    return this.database.transaction(() => {
      const holder = this.database.all<LeaseRow>("SELECT * FROM workspace_leases WHERE run_id != ?", run)
        .find((other) =>
          (isWithin(path, other.path) || isWithin(other.path, path)) && this.owners.isAlive(other.owner)
        );
      if (holder) return holder.run_id;
      this.database.run("INSERT OR REPLACE INTO workspace_leases VALUES (?, ?, ?)", run, path, this.owners.self());
    });
  }

  release(run: string): void {
    this.database.run("DELETE FROM workspace_leases WHERE run_id = ?", run);
  }

  isTrusted(user: string, path: string): boolean {
    return Boolean(this.database.get("SELECT 1 FROM trusted_workspaces WHERE user_id = ? AND path = ?", user, path));
  }

  trust(user: string, path: string): void {
    this.database.run("INSERT OR IGNORE INTO trusted_workspaces VALUES (?, ?)", user, path);
  }

  /** Returns whether it was trusted. */
  revokeTrust(user: string, path: string): boolean {
    return this.database.run("DELETE FROM trusted_workspaces WHERE user_id = ? AND path = ?", user, path) > 0;
  }

  trusted(user: string): string[] {
    return this.database.all<{ path: string }>("SELECT path FROM trusted_workspaces WHERE user_id = ?", user)
      .map((row) => row.path);
  }
}
