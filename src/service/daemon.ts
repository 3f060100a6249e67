import { join } from "node:path";
import * as z from "zod";
import type { LiveOutput } from "../protocol/events.ts";
import type { Service } from "./service.ts";

export const PartHealth = z.object({ ok: z.boolean(), detail: z.string() });
export type PartHealth = z.infer<typeof PartHealth>;

export const DaemonHealth = z.object({
  ok: z.boolean(),
  startedAt: z.number(),
  running: z.number(),
  queued: z.number(),
  parts: z.record(z.string(), PartHealth),
});
export type DaemonHealth = z.infer<typeof DaemonHealth>;

/** What the daemon gives each of its parts. A part is a function that serves until `signal` aborts. */
export interface Daemon {
  /** The service under the current settings, as the owner. Ask again for each piece of work. */
  service(): Service;
  signal: AbortSignal;
  log(level: "info" | "warning" | "error", message: string, fields?: Record<string, unknown>): void;
  report(part: string, health: PartHealth): void;
  health(): DaemonHealth;
  /**
   * Resolves soon after any process has stored something or the settings have changed, at the latest after two seconds,
   * and when the daemon stops. All parts share one poll.
   */
  nextChange(): Promise<void>;
  /** Text as the daemon's own runs make it. Returns a function that stops the listening. */
  onOutput(listener: (run: string, output: LiveOutput) => void): () => void;
}

/** The bot's health while it has no token. */
export function describeNoToken(home: string): string {
  return `off, since TELEGRAM_BOT_TOKEN is not set in ${join(home, ".env")}`;
}
