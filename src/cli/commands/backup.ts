import { resolve } from "node:path";
import { formatBytes } from "../../base/bytes.ts";
import { backUp } from "../../service/backup.ts";
import { findHome } from "../../service/home.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { toned } from "../output.ts";
import { interruption } from "../terminal.ts";

export default function define(command: CliCommand): void {
  command.examples("backup agentcore.tar.gz").handle(backup).argument("<file>", "a new file, outside the home folder")
    .jsonFlag();
}

async function backup({ terminal: { env, cwd, err }, args: [file = ""], result }: CliInvocation): Promise<number> {
  using stop = interruption();
  try {
    const made = await backUp(findHome(env), resolve(cwd, file), stop.signal);
    result(
      made,
      `Wrote ${file} (${formatBytes(made.bytes)}). It holds your keys and is not encrypted, so keep it private.`,
    );
    err.lines(made.unreadable.map(({ path, reason }) => toned("warning", `Not in the backup: ${path} (${reason})`)));
    return made.unreadable.length > 0 ? EXIT.failed : EXIT.done;
  } catch (error) {
    if (stop.signal.aborted) return EXIT.interrupted;
    throw error;
  }
}
