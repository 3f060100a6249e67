import { findHome } from "../../config/home.ts";
import { runDaemon } from "../../daemon/daemon.ts";
import { appendToLog, type LogRecord } from "../../daemon/log.ts";
import { InputError } from "../../protocol/errors.ts";
import type { Invocation } from "../invocation.ts";
import { type Output, toned } from "../output.ts";
import { interruption } from "../terminal.ts";

const TONES = { info: "plain", warning: "warning", error: "bad" } as const;

export default async function daemon(invocation: Invocation<{ port?: number; managed?: boolean }>): Promise<void> {
  const { terminal: { env, err }, flags: { port, managed }, args: [stray] } = invocation;
  if (stray) throw new InputError(`There is no command "daemon ${stray}". There are install, uninstall and status.`);
  using stop = interruption();
  try {
    const service = await invocation.service();
    // A service manager would keep its copy of the log for ever.
    const onLog = managed ? () => {} : (record: LogRecord) => show(err, record);
    await runDaemon(service, { env, port: port ?? service.settings.daemon.port, signal: stop.signal, onLog });
  } catch (error) {
    if (!managed || !(error instanceof InputError)) throw error;
    // No restart cures wrong settings, and launchd restarts after every status but 0.
    const record = { time: new Date().toISOString(), message: "Daemon could not start", error: error.message };
    appendToLog(findHome(env), { level: "error", ...record });
  }
}

function show(err: Output, record: LogRecord): void {
  if (!err.isTerminal) return err.json(record);
  const { time, level, message, ...fields } = record;
  const details = Object.entries(fields).filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}=${typeof value === "string" ? value : JSON.stringify(value)}`);
  const clock = new Date(time).toTimeString().slice(0, 8);
  err.line(toned("quiet", `${clock} `), toned(TONES[level], message), toned("quiet", details.join("")));
}
