import { resolve } from "node:path";
import { InputError } from "../../protocol/errors.ts";
import type { Invocation } from "../invocation.ts";

export default async function trust(
  { terminal, flags, service }: Invocation<{ json?: boolean; remove?: string }>,
): Promise<void> {
  const { store: { workspaces }, user } = await service();
  if (flags.remove !== undefined) {
    const given = resolve(terminal.cwd, flags.remove);
    const path = await Deno.realPath(given).catch(() => given);
    if (!workspaces.distrust(user.id, path)) throw new InputError(`${path} is not among the trusted folders.`);
  }
  const folders = workspaces.trusted(user.id);
  if (flags.json) terminal.out.json(folders);
  else if (folders.length > 0) terminal.out.lines(folders);
  else terminal.err.line("No folder is trusted: every direct task asks before its first write.");
}
