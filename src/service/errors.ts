/** The errors that front ends tell apart, besides those of base/errors.ts. */
export { ConflictError } from "../workspace/snapshots/revert.ts";
