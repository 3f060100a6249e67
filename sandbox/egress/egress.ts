/** Decides which hosts a run may reach. Every connection, from a tool or from the sandbox, asks it first. */
export interface Egress {
  /**
   * The checked addresses of a host. Connect to these and never resolve the name again, or it could change in between.
   * There are none if only the machine's proxy can resolve it.
   * Throws `DeniedError`, naming the host and the flag that grants it.
   */
  admit(host: string, port: number, signal: AbortSignal): Promise<string[]>;
}
