/** The subcommands of `daemon`. Only `install` reads the settings, so the others work when those are broken. */
import { findHome } from "../../config/home.ts";
import { runningDaemon } from "../../daemon/instance.ts";
import { lastRecord, logPath } from "../../daemon/log.ts";
import * as managers from "../../daemon/managers.ts";
import { launchOf, ownCommand } from "../../daemon/service_files.ts";
import { InputError } from "../../protocol/errors.ts";
import { formatDuration } from "../../protocol/text.ts";
import { EXIT, type Invocation } from "../invocation.ts";
import { toned } from "../output.ts";
import { offerToStoreKeys } from "../shell_keys.ts";

type Flags = { json?: boolean; yes?: boolean; manager?: managers.ManagerName; print?: boolean; storeKeys?: boolean };

export async function install({ terminal, flags, service: open }: Invocation<Flags>): Promise<void> {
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
  if (byHand) throw new InputError(`A daemon that you started is running (process ${byHand.pid}). Stop it first.`);
  const stored = await offerToStoreKeys(terminal, service, flags);
  await managers.install(manager, launch);
  if (flags.json) return out.json({ ...where, stored });
  out.lines([`Wrote and loaded ${manager.path}`, manager.note, "See how it is doing with: agentcore daemon status"]);
}

export async function uninstall({ terminal: { env, out }, flags }: Invocation): Promise<void> {
  const manager = managers.installedManager(env);
  if (manager) await managers.uninstall(manager);
  if (flags.json) return out.json({ removed: manager?.path ?? null });
  out.line(
    manager ? `Stopped the daemon and removed ${manager.path}. Your data is kept.` : "The daemon is not installed.",
  );
}

export function status({ terminal: { env, out }, flags }: Invocation): number {
  const home = findHome(env);
  const [instance, manager, log] = [runningDaemon(home), managers.installedManager(env), logPath(home)];
  const last = instance ? undefined : lastRecord(home);
  const error = last?.level === "error" ? `${last.message}: ${last.error}` : undefined;
  const exitStatus = instance ? EXIT.done : EXIT.failed;
  if (flags.json) {
    const installed = manager ? { manager: manager.name, path: manager.path } : null;
    out.json({ running: Boolean(instance), ...instance, error, installed, log });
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
  out.line(manager ? `Installed: ${manager.path}` : "Not installed. To start it at login: agentcore daemon install");
  out.line(`Log: ${log}`);
  return exitStatus;
}
