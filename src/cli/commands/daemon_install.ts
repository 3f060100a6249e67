/** The subcommands of `daemon`. Only `install` needs the settings, so the others work when those are broken. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { undeliveredNotices } from "../../service/jobs.ts";
import * as managers from "../../daemon/managers.ts";
import { InputError } from "../../base/errors.ts";
import { count, formatDuration } from "../../base/text.ts";
import { runningDaemon } from "../../daemon/instance.ts";
import { lastRecord, logPath } from "../../daemon/log.ts";
import { launchOf, ownCommand } from "../../daemon/service_files.ts";
import { findHome } from "../../service/home.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { toned } from "../output.ts";
import { offerToStoreKeys } from "../shell_keys.ts";

type InstallFlags = {
  json?: boolean;
  yes?: boolean;
  manager?: managers.ManagerName;
  print?: boolean;
  storeKeys?: boolean;
};

export function defineDaemonInstall(group: CliCommand): void {
  group.subcommand("install", "start or restart the daemon, and start it at every login", "").handle(install).jsonFlag()
    .choiceFlag("--manager <name>", "default: this system's", ["launchd", "systemd"])
    .option("--print", "print the service file, and install nothing")
    .option("--store-keys", "copy keys that only this shell has to the home folder's .env")
    .option("-y, --yes", "ask nothing; keys are stored only with --store-keys");
  group.subcommand("uninstall", "stop the daemon, and no longer start it at login", "").handle(uninstall).jsonFlag();
  group.subcommand("status", "show whether the daemon runs, and its health", "").handle(status).jsonFlag();
}

async function install({ terminal, flags, result, service: open }: CliInvocation<InstallFlags>): Promise<void> {
  const { env, out } = terminal;
  const service = await open();
  const { home } = service.settings;
  const manager = managers.managerFor(env, flags.manager);
  const launch = launchOf(home, ownCommand(), env);
  const where = { manager: manager.name, path: manager.path };
  if (flags.print) {
    await offerToStoreKeys(terminal, service, { ...flags, yes: true });
    const text = manager.fileFor(launch);
    return flags.json ? out.json({ ...where, text }) : out.verbatim(text);
  }

  const byHand = !managers.installedManager(env) && runningDaemon(home);
  if (byHand) throw new InputError(`A daemon that you started is running. Stop it first: kill ${byHand.pid}`);
  const stored = await offerToStoreKeys(terminal, service, flags);
  await managers.install(manager, launch);
  const next = "See how it is doing with: agentcore daemon status";
  result({ ...where, stored }, [`Wrote and loaded ${manager.path}`, manager.note, next]);
}

async function uninstall({ terminal: { env }, result }: CliInvocation): Promise<void> {
  const manager = managers.installedManager(env);
  await manager?.unload();
  if (manager) await Deno.remove(manager.path);
  result(
    { removed: manager?.path ?? null },
    manager ? `Stopped the daemon and removed ${manager.path}. Your data is kept.` : "The daemon is not installed.",
  );
}

async function status({ terminal: { env, out }, flags, service }: CliInvocation): Promise<number> {
  const home = findHome(env);
  const notices = existsSync(join(home, "agentcore.db"))
    ? await service().then(undeliveredNotices, () => {})
    : undefined;
  const [instance, manager, log] = [runningDaemon(home), managers.installedManager(env), logPath(home)];
  const last = instance ? undefined : lastRecord(home);
  const error = last?.level === "error" ? `${last.message}: ${last.error}` : undefined;
  const exitStatus = instance ? EXIT.done : EXIT.failed;
  if (flags.json) {
    const installed = manager ? { manager: manager.name, path: manager.path } : null;
    out.json({ running: Boolean(instance), ...instance, error, installed, log, undelivered: notices?.count ?? 0 });
    return exitStatus;
  }

  if (instance) {
    const { pid, port, health: { startedAt, running, queued, parts } } = instance;
    out.line(`Running for ${formatDuration(Date.now() - startedAt)} as process ${pid}, on http://127.0.0.1:${port}`);
    out.line(`Runs: ${running} under way, ${queued} queued`);
    out.table(
      Object.entries(parts).map((
        [name, { ok, detail }],
      ) => [ok ? toned("good", "✓") : toned("bad", "✗"), name, detail]),
    );
  } else out.lines(["The daemon is not running.", ...error ? [toned("bad", error)] : []]);
  if (notices?.count) {
    const why = notices.error ?? "They need a paired Telegram account, or `agentcore schedule tick`.";
    out.line(
      toned("warning", `${count(notices.count, "notice")} not delivered. ${why}`),
      " See: agentcore schedule history",
    );
  }
  out.line(manager ? `Installed: ${manager.path}` : "Not installed. To start it at login: agentcore daemon install");
  out.line(`Log: ${log}`);
  if (manager && !instance) out.line("To start it: agentcore daemon install");
  return exitStatus;
}
