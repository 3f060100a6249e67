import type { LiveOutput } from "../protocol/events.ts";
import type { Service } from "../service/service.ts";

export interface PartHealth {
  ok: boolean;
  detail: string;
}

export interface DaemonHealth {
  ok: boolean;
  startedAt: number;
  running: number;
  queued: number;
  parts: Record<string, PartHealth>;
}

/** What the daemon gives each of its parts. A part is a function that serves until `signal` aborts. */
export interface Daemon {
  /** The service under the current settings, as the owner. Ask again for each piece of work. */
  service(): Service;
  signal: AbortSignal;
  log(level: "info" | "warning" | "error", message: string, fields?: Record<string, unknown>): void;
  report(part: string, health: PartHealth): void;
  health(): Promise<DaemonHealth>;
  /**
   * Resolves soon after any process has stored something or the settings have changed, at the latest after two seconds,
   * and when the daemon stops. All parts share one poll.
   */
  nextChange(): Promise<void>;
  /** Text as the daemon's own runs make it. Returns a function that stops the listening. */
  onOutput(listener: (run: string, output: LiveOutput) => void): () => void;
}
