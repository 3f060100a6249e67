/** Starts the parts, keeps them going, and waits for them to stop. */
import { serveHttp } from "../api/server.ts";
import { messageOf } from "../base/errors.ts";
import { backOffMs, pause } from "../base/wait.ts";
import type { Service } from "../service/service.ts";
import { checkOwnerToken } from "../service/users.ts";
import { serveTelegram } from "../telegram/part.ts";
import { claimHome } from "./instance.ts";
import type { LogRecord } from "./log.ts";
import { serveSchedule } from "./scheduler.ts";
import { DaemonState } from "./state.ts";
import { watchSettings, watchStore } from "./watch.ts";
import { serveQueue } from "./worker.ts";

export interface DaemonOptions {
  /** The process's own variables. They override the settings files at each reload. */
  env: Record<string, string>;
  port: number;
  signal: AbortSignal;
  onLog(record: LogRecord): void;
}

/** A part that has served for this long before it fails is started again without delay. */
const STEADY_MS = 60_000;
/** This is less than the time that a service manager waits before it kills the process. */
const STOP_WAIT_MS = 20_000;

/** Returns once `signal` has aborted and all work has stopped. A second daemon or a port in use is an `InputError`. */
export async function runDaemon(service: Service, { env, port, signal, onLog }: DaemonOptions): Promise<void> {
  checkOwnerToken(service.settings);
  using claim = await claimHome(service.settings.home);
  const daemon = new DaemonState(service, signal, onLog);
  const http = serveHttp(daemon, port);

  const survive = (event: PromiseRejectionEvent): void => {
    event.preventDefault();
    daemon.log("error", "Unhandled failure", { error: messageOf(event.reason) });
  };
  addEventListener("unhandledrejection", survive);

  const publish = (): void => claim.publish({ pid: Deno.pid, port: http.port, health: daemon.health() });
  publish();
  daemon.log("info", "Daemon started", { pid: Deno.pid, url: `http://127.0.0.1:${http.port}` });

  const parts: Record<string, () => Promise<void>> = {
    store: () => watchStore(daemon),
    settings: () => watchSettings(daemon, env),
    queue: () => serveQueue(daemon),
    schedule: () => serveSchedule(daemon),
    telegram: () => serveTelegram(daemon),
  };
  const served = Promise.all([
    ...Object.entries(parts).map(([name, serve]) => keepServing(daemon, name, serve)),
    http.finished.catch((error) => daemon.report("http", { ok: false, detail: messageOf(error) })),
  ]);
  while (!signal.aborted) {
    await daemon.nextChange();
    try {
      publish();
    } catch (error) {
      daemon.log("error", "Health could not be written", { error: messageOf(error) });
    }
  }

  const stopped = new AbortController();
  const inTime = await Promise.race([served, pause(STOP_WAIT_MS, stopped.signal)]);
  stopped.abort();
  daemon.log(inTime ? "info" : "warning", inTime ? "Daemon stopped" : "Daemon stopped before all of its parts had");
  removeEventListener("unhandledrejection", survive);
}

/** A part that fails shows in the health and is started again. The others never notice. */
export async function keepServing(daemon: DaemonState, name: string, serve: () => Promise<void>): Promise<void> {
  const { clock } = daemon.service();
  for (let failures = 0; !daemon.signal.aborted; await pause(backOffMs(failures), daemon.signal)) {
    const startedAt = clock.now();
    try {
      daemon.report(name, { ok: true, detail: "running" });
      return await serve();
    } catch (error) {
      if (daemon.signal.aborted) return;
      failures = clock.now() - startedAt > STEADY_MS ? 1 : failures + 1;
      daemon.report(name, { ok: false, detail: messageOf(error) });
    }
  }
}
