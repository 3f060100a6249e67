import { resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { dayOf, timeOfDay } from "../../base/time.ts";
import { runningDaemon } from "../../daemon/instance.ts";
import { installedManager } from "../../daemon/managers.ts";
import { restore } from "../../service/backup.ts";
import { findHome } from "../../service/home.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { interruption } from "../terminal.ts";

export default function define(command: CliCommand): void {
  command.examples("restore agentcore.tar.gz").handle(restoreHome).argument("<file>", "a file that `backup` wrote")
    .option("-y, --yes", "replace a home folder that holds data, without asking").jsonFlag();
}

async function restoreHome(invocation: CliInvocation<{ json?: boolean; yes?: boolean }>): Promise<number> {
  const { terminal, args: [file = ""], flags, result } = invocation;
  const home = findHome(terminal.env);
  const daemon = runningDaemon(home);
  if (daemon) {
    const how = installedManager(terminal.env)
      ? "`agentcore daemon uninstall`, and run `agentcore daemon install` afterwards"
      : `\`kill ${daemon.pid}\``;
    throw new InputError(`A daemon is running for ${home} (process ${daemon.pid}). Stop it first with ${how}.`);
  }
  using stop = interruption();

  async function approveReplacing({ at }: { at: string }): Promise<void> {
    if (flags.yes) return;
    const question = `Replace all that ${home} holds with the backup of ${timeOf(at)}?`;
    if (terminal.attended && await terminal.confirm(question, stop.signal)) return;
    throw new InputError(`${home} holds data, and was left as it is. To replace it, add --yes.`);
  }

  try {
    const restored = await restore(home, resolve(terminal.cwd, file), { approveReplacing, signal: stop.signal });
    const { at, moved_from, replaced } = restored;
    result(restored, [
      `Restored the backup of ${timeOf(at)} to ${home}.`,
      ...moved_from
        ? [`It was made in ${moved_from}. \`agentcore doctor\` names any folder that is missing here.`]
        : [],
      ...replaced ? [`What was here before is in ${replaced}. Delete it once you are sure.`] : [],
    ]);
    return EXIT.done;
  } catch (error) {
    if (stop.signal.aborted) return EXIT.interrupted;
    throw error;
  }
}

function timeOf(at: string): string {
  return `${dayOf(Date.parse(at))} ${timeOfDay(Date.parse(at))}`;
}
