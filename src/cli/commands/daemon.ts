import { defaultSettings } from "../../config/defaults.ts";
import { findHome } from "../../config/home.ts";
import { createRedactor } from "../../config/redact.ts";
import { runDaemon } from "../../daemon/daemon.ts";
import { appendToLog, type LogRecord } from "../../daemon/log.ts";
import { InputError, messageOf } from "../../protocol/errors.ts";
import { timeOfDay } from "../../protocol/time.ts";
import type { Invocation } from "../invocation.ts";
import { type Output, toned } from "../output.ts";
import { interruption } from "../terminal.ts";

const TONES = { info: "plain", warning: "warning", error: "bad" } as const;

export default async function daemon(invocation: Invocation<{ port?: number; launchd?: boolean }>): Promise<void> {
  const { terminal: { env, err }, flags: { port, launchd }, args: [stray] } = invocation;
  if (stray) throw new InputError(`There is no command "daemon ${stray}". There are install, uninstall and status.`);
  using stop = interruption();
  try {
    const service = await invocation.service();
    // launchd never rotates what it captures.
    const onLog = launchd ? () => {} : (record: LogRecord) => show(err, record);
    await runDaemon(service, { env, port: port ?? service.settings.daemon.port, signal: stop.signal, onLog });
  } catch (error) {
    const home = findHome(env);
    const { text: redact } = createRedactor({ ...defaultSettings(home), env });
    const [time, message] = [new Date().toISOString(), "Daemon could not start"];
    appendToLog(home, { time, level: "error", message, error: redact(messageOf(error)) });
    // No restart cures wrong settings, and launchd restarts after every status but 0.
    if (!(launchd && error instanceof InputError)) throw error;
  }
}

function show(err: Output, record: LogRecord): void {
  if (!err.isTerminal) return err.json(record);
  const { time, level, message, ...fields } = record;
  const details = Object.entries(fields).filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}=${typeof value === "string" ? value : JSON.stringify(value)}`);
  const clock = timeOfDay(Date.parse(time));
  err.line(toned("quiet", `${clock} `), toned(TONES[level], message), toned("quiet", details.join("")));
}
