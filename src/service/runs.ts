/** Starting and steering runs. Importing this loads the pipeline, which history.ts does not need. */
export { parseHostPattern } from "../../sandbox/egress/hosts.ts";
export * from "../lifecycle/control.ts";
export * from "../lifecycle/drive.ts";
export * from "../lifecycle/start.ts";
