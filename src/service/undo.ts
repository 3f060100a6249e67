/** Showing and taking back a run's changes to files. */
export { diffRun, undoRun } from "../lifecycle/undo.ts";
