import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "../service/service.ts";
import type { Terminal } from "./terminal.ts";

/** What a command is given. */
export interface Invocation<Flags = { json?: boolean }> {
  terminal: Terminal;
  args: string[];
  flags: Flags;
  /** Loads the settings and opens the store. */
  service(): Promise<Service>;
}

export const EXIT = { done: 0, failed: 1, badInput: 2, waiting: 3, budget: 4, interrupted: 130 } as const;

export function exitStatusOf({ status, stop }: RunView): number {
  switch (status) {
    case "done":
    case "planned":
    case "running":
      return EXIT.done;
    case "failed":
      return stop?.badInput ? EXIT.badInput : EXIT.failed;
    case "cancelled":
      return EXIT.interrupted;
    default:
      return EXIT[status];
  }
}
