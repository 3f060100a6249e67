export const USER_ROLES = ["owner", "sudo", "user"] as const;

/** An owner may do everything. Sudo has every tool, but only its own runs. A user has a few tools in a scratch folder. */
export type UserRole = typeof USER_ROLES[number];

export interface User {
  id: string;
  name?: string;
  role: UserRole;
  /** The user's id on each platform, such as telegram. */
  platforms: Record<string, string>;
  /** On top of the caps that all users share. */
  budget?: { per_run?: number; per_day?: number; per_month?: number };
  runs_per_hour?: number;
}

/** Whoever has the home folder, and so the command line. The id stays the same whatever the settings call that person. */
export const OWNER: User = { id: "owner", role: "owner", platforms: {} };
