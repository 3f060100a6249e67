/** A folder that file tools cannot leave. */
export interface Workspace {
  /** Absolute, with links resolved. */
  root: string;
  /** The real path of `path`. Throws `DeniedError` if it, or a link on the way, leads somewhere that is not allowed. */
  resolve(path: string, access: "read" | "write"): Promise<string>;
}
