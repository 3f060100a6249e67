import { resolve } from "node:path";
import { removeTrustedFolder, trustedFolders } from "../../service/users.ts";
import type { CliCommand, CliInvocation } from "../command.ts";

export default function define(command: CliCommand): void {
  command.examples("trust --remove .").handle(trust).jsonFlag()
    .option("--remove <dir>", "ask again in this folder");
}

async function trust(
  { terminal, flags, service }: CliInvocation<{ json?: boolean; remove?: string }>,
): Promise<void> {
  const opened = await service();
  if (flags.remove !== undefined) await removeTrustedFolder(opened, resolve(terminal.cwd, flags.remove));
  const folders = trustedFolders(opened);
  if (flags.json) terminal.out.json(folders);
  else if (folders.length > 0) terminal.out.lines(folders);
  else terminal.err.line("No folder is trusted: every direct task asks before its first write.");
}
