/** A backup is a gzipped tar of the home folder. Its first entry is the manifest. */
import * as z from "zod";
import { DATABASE_FILE } from "../store/database.ts";

export const MANIFEST = "agentcore-backup.json";
export const BACKUP_FORMAT = 1;

export const BackupManifest = z.object({
  format: z.number(),
  /** Of the agentcore that wrote it. */
  version: z.string(),
  at: z.iso.datetime(),
  /** Where the home folder was: its real path, then the path that the settings gave. */
  homes: z.array(z.string().regex(/^\/./)).nonempty(),
});
export type BackupManifest = z.infer<typeof BackupManifest>;

/** The folder in which `restore` keeps what it has replaced. */
export const REPLACED = "replaced";
export const STAGING_PREFIX = ".restoring-";

/** These names in the home folder belong to its place and not to its data, so a restore leaves them alone. */
export function staysInPlace(name: string): boolean {
  return name === "daemon.lock" || name === REPLACED || name.startsWith(STAGING_PREFIX);
}

const OF_LIVE_PROCESSES = ["owners", "daemon.json", "snapshots/drafts", "snapshots/lock"];

/** Whether a path in the home folder has no place in a backup. */
export function isLeftOut(path: string): boolean {
  // The snapshots' stat cache describes files by their inodes, which a restore does not keep.
  const isStatCache = /^snapshots\/workspaces\/\w+\/folders$/.test(path);
  return isStatCache || staysInPlace(path) || OF_LIVE_PROCESSES.includes(path) || path.startsWith(`${DATABASE_FILE}-`);
}

/**
 * A link deep in a scratch folder is a run's own work, and is kept as a link. Anywhere else the user has made it, for
 * example to keep config.yaml with their dotfiles, so a backup holds what it leads to.
 */
export function mayBeLink(path: string): boolean {
  const names = path.split("/");
  return names.length > 2 && names[0] !== "snapshots";
}
