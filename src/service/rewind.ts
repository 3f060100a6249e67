/** Forking a run at one of its nodes. */
export { forkRun, type RewindOptions, rewindRun } from "../lifecycle/rewind.ts";
