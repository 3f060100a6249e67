/** The files that tell launchd and systemd how to run the daemon. Any process may read them, so they hold no secret. */
import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "../base/errors.ts";
import { CERTIFICATE_PATHS } from "../service/network.ts";
import { logPath } from "./log.ts";

export interface DaemonLaunch {
  home: string;
  /** What starts agentcore, beginning with an absolute path. */
  command: string[];
  env: Record<string, string>;
}

export const LAUNCHD_LABEL = "local.agentcore.daemon";

const STOP_SECONDS = 30;
const RESTART_SECONDS = 10;
const SYSTEM_PATH = ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];
/** These are read before .env is, or by other programs. */
const KEPT_VARIABLES = ["HOME", "LANG", "TZ", "DENO_DIR", "DOCKER_HOST", ...CERTIFICATE_PATHS];

/** How this process was started: as a compiled binary, from the bundle, or from source. */
export function ownCommand(
  { standalone = Deno.build.standalone, execPath = Deno.execPath(), mainModule = Deno.mainModule } = {},
): string[] {
  if (standalone) return [execPath];
  const main = fileURLToPath(mainModule);
  if (!main.endsWith(".js")) return [execPath, "run", "-A", main];
  // The launcher finds Deno again after an upgrade has moved it.
  const launcher = join(dirname(main), "agentcore");
  return existsSync(launcher) ? [launcher] : [execPath, "run", "-A", "--no-config", "--no-lock", main];
}

/** Neither manager reads a shell profile, so the PATH that found the user's programs is written down. */
export function launchOf(home: string, command: string[], shell: Record<string, string>): DaemonLaunch {
  const folders = new Set([...shell.PATH?.split(":") ?? [], ...SYSTEM_PATH].filter(isAbsolute));
  const kept = KEPT_VARIABLES.flatMap((name) => shell[name] ? [[name, shell[name]] as const] : []);
  const env = { PATH: [...folders].join(":"), AGENTCORE_HOME: home, ...Object.fromEntries(kept) };
  const unfit = [...command, ...Object.values(env)].find((text) => /\p{Cc}/u.test(text));
  if (unfit) throw new InputError(`Cannot write a service file: ${JSON.stringify(unfit)} holds a control character.`);
  return { home, command, env };
}

type PlistValue = string | number | boolean | PlistValue[] | { [key: string]: PlistValue };

export function launchdPlist({ home, command, env }: DaemonLaunch): string {
  const output = join(dirname(logPath(home)), "launchd.log");
  const job = {
    Label: LAUNCHD_LABEL,
    ProgramArguments: [...command, "daemon", "--launchd"],
    WorkingDirectory: home,
    EnvironmentVariables: env,
    RunAtLoad: true,
    KeepAlive: { SuccessfulExit: false },
    ThrottleInterval: RESTART_SECONDS,
    ExitTimeOut: STOP_SECONDS,
    ProcessType: "Interactive",
    StandardOutPath: output,
    StandardErrorPath: output,
  };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">',
    '<plist version="1.0">',
    ...plistLines(job),
    "</plist>\n",
  ].join("\n");
}

function plistLines(value: PlistValue): string[] {
  if (typeof value === "boolean") return [`<${value}/>`];
  if (typeof value === "number") return [`<integer>${value}</integer>`];
  if (typeof value === "string") {
    return [`<string>${value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</string>`];
  }
  const [tag, inner] = Array.isArray(value)
    ? ["array", value.flatMap(plistLines)]
    : ["dict", Object.entries(value).flatMap(([key, item]) => [`<key>${key}</key>`, ...plistLines(item)])];
  return [`<${tag}>`, ...inner.map((line) => `  ${line}`), `</${tag}>`];
}

export function systemdUnit({ command, env }: DaemonLaunch): string {
  // systemd expands variables in the arguments, but not in the program's own path.
  const words = [...command, "daemon"].map((word, index) => unitWord(index ? word.replaceAll("$", "$$$$") : word));
  return `[Unit]
Description=agentcore daemon
StartLimitIntervalSec=300
StartLimitBurst=5

[Service]
Type=exec
ExecStart=${words.join(" ")}
${Object.entries(env).map(([name, value]) => `Environment=${unitWord(`${name}=${value}`)}`).join("\n")}
Restart=on-failure
RestartSec=${RESTART_SECONDS}
# Status 2 means wrong settings, which no restart cures.
RestartPreventExitStatus=2
# The daemon ends its runs' processes itself, once it has recorded that they were interrupted.
KillMode=mixed
TimeoutStopSec=${STOP_SECONDS}
# A command that runs out of memory is no reason to stop the daemon.
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}

function unitWord(text: string): string {
  return /^[\w/.:=+@-]+$/.test(text) ? text : `"${text.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}
