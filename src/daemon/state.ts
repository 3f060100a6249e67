import type { LiveOutput } from "../protocol/events.ts";
import type { Daemon, DaemonHealth, PartHealth } from "../service/daemon.ts";
import { queueSize } from "../service/queue.ts";
import type { Service } from "../service/service.ts";
import { appendToLog, type LogRecord } from "./log.ts";

/** What the parts share. They see it as a `Daemon`. Its functions are bound, so they can be destructured. */
export class DaemonState implements Daemon {
  /** The runs under way, by id. */
  readonly working = new Map<string, Promise<void>>();
  readonly #parts: Record<string, PartHealth> = {};
  readonly #listeners = new Set<(run: string, output: LiveOutput) => void>();
  readonly #startedAt: number;
  #change = Promise.withResolvers<void>();

  constructor(
    public current: Service,
    readonly signal: AbortSignal,
    private readonly onLog: (record: LogRecord) => void,
  ) {
    this.#startedAt = current.clock.now();
    signal.addEventListener("abort", () => this.announceChange());
  }

  service = (): Service => this.current;

  log: Daemon["log"] = (level, message, fields) => {
    const { redactor, clock, settings } = this.current;
    const record = redactor.value({ time: new Date(clock.now()).toISOString(), level, message, ...fields });
    appendToLog(settings.home, record);
    this.onLog(record);
  };

  /** Only a change of health is logged, so a part may report as often as it likes. */
  report = (part: string, { ok, detail }: PartHealth): void => {
    const before = this.#parts[part];
    const health = this.#parts[part] = { ok, detail: this.current.redactor.text(detail) };
    if (!ok && before?.detail !== health.detail) this.log("warning", "Part is not working", { part, detail });
    if (ok && before?.ok === false) this.log("info", "Part is working again", { part });
  };

  health = (): DaemonHealth => ({
    ok: Object.values(this.#parts).every((part) => part.ok),
    startedAt: this.#startedAt,
    running: this.working.size,
    queued: Math.max(0, queueSize(this.current) - this.working.size),
    parts: { ...this.#parts },
  });

  nextChange = (): Promise<void> => this.signal.aborted ? Promise.resolve() : this.#change.promise;

  onOutput: Daemon["onOutput"] = (listener) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  announceChange(): void {
    this.#change.resolve();
    this.#change = Promise.withResolvers();
  }

  emitOutput(run: string, output: LiveOutput): void {
    for (const listener of this.#listeners) {
      try {
        listener(run, output);
      } catch {
        // A watcher that has gone must not fail the run.
      }
    }
  }
}
