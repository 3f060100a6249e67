/** Backing up and restoring the home folder. These also work when the settings cannot be loaded. */
export { backUp } from "../backup/backup.ts";
export { restore } from "../backup/restore.ts";
