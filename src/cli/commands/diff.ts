import { toneOfPatchLine } from "../../protocol/describe_entry.ts";
import { viewRun } from "../../service/history.ts";
import { diffRun } from "../../service/undo.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { toned } from "../output.ts";
import { pathsAsMeant, resolveRunBeforePaths } from "../run_paths.ts";
import { withoutCacheDiffs } from "../tool_caches.ts";

export default function define(command: CliCommand): void {
  command.examples("diff last", "diff last src").handle(diff).runArgument()
    .argument("[paths...]", "only these files and folders").jsonFlag();
}

export async function diff(invocation: CliInvocation): Promise<void> {
  const { terminal: { out, err }, args: [reference = "", ...given], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRunBeforePaths(service, reference, "diff");
  const { files, patch } = await diffRun(service, id, { paths: pathsAsMeant(given, viewRun(service, id)) });
  if (flags.json) return out.json({ id, files, patch });
  if (!patch) return err.line(`Run ${id} changed no files${given.length > 0 ? " there" : ""}.`);
  if (!out.isTerminal) return out.verbatim(patch);
  const shown = given.length > 0 ? patch : withoutCacheDiffs(patch);
  if (shown) out.lines(shown.trimEnd().split("\n").map((line) => toned(toneOfPatchLine(line), line)));
  if (shown !== patch) err.line(toned("quiet", `Tool caches are left out. To see them: agentcore diff ${id} | cat`));
}
