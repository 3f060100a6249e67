import { InvalidArgumentError, Option } from "commander";
import { InputError, messageOf } from "../../base/errors.ts";
import { timeOfDay } from "../../base/time.ts";
import { runDaemon } from "../../daemon/daemon.ts";
import { appendToLog, type LogRecord } from "../../daemon/log.ts";
import { findHome, redactorOfEnv } from "../../service/home.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { type Output, toned } from "../output.ts";
import { interruption } from "../terminal.ts";
import { defineDaemonInstall } from "./daemon_install.ts";

const TONES = { info: "plain", warning: "warning", error: "bad" } as const;

export default function define(command: CliCommand): void {
  command.examples("daemon --port 8080").handle(daemon)
    .option("--port <n>", "listen on this port of 127.0.0.1; 0 takes a free one", portNumber)
    .addOption(new Option("--launchd", "leave errors to the log, and never ask for a useless restart").hideHelp());
  defineDaemonInstall(command);
  // This comes last, or the subcommands would inherit it. It lets the handler explain a mistyped subcommand.
  command.allowExcessArguments();
}

function portNumber(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}

async function daemon(invocation: CliInvocation<{ port?: number; launchd?: boolean }>): Promise<void> {
  const { terminal: { env, err }, flags: { port, launchd }, args: [stray] } = invocation;
  if (stray) throw new InputError(`There is no command "daemon ${stray}". There are install, uninstall and status.`);
  using stop = interruption();
  try {
    const service = await invocation.service();
    // launchd never rotates what it captures.
    const onLog = launchd ? () => {} : (record: LogRecord) => show(err, record);
    await runDaemon(service, { env, port: port ?? service.settings.daemon.port, signal: stop.signal, onLog });
  } catch (error) {
    const { text: redact } = redactorOfEnv(env);
    const [time, message] = [new Date().toISOString(), "Daemon could not start"];
    appendToLog(findHome(env), { time, level: "error", message, error: redact(messageOf(error)) });
    // A restart cannot correct wrong settings, and launchd restarts after every status except 0.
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
