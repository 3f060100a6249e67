import { Option } from "commander";
import { isWithin } from "../../base/paths.ts";
import { count, plainShellWord } from "../../base/text.ts";
import { describeChanges } from "../../protocol/describe_entry.ts";
import { viewRun } from "../../service/history.ts";
import { undoRun } from "../../service/undo.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { toned } from "../output.ts";
import { SHOWN_FILES } from "../report.ts";
import { pathsAsMeant, resolveRunBeforePaths } from "../run_paths.ts";
import { withCachesFolded } from "../tool_caches.ts";

export default function define(command: CliCommand): void {
  command.examples("undo last", "undo last notes.txt src").handle(undo).runArgument()
    .argument("[paths...]", "only these files and folders").jsonFlag()
    .option("--force", "overwrite files that were changed since")
    .addOption(new Option("-y, --yes", "accepted for scripts; undo never asks").hideHelp());
}

export async function undo(invocation: CliInvocation<{ json?: boolean; force?: boolean }>): Promise<number> {
  const { terminal: { out, err }, args: [reference = "", ...given], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRunBeforePaths(service, reference, "undo");
  const view = viewRun(service, id);
  const result = await undoRun(service, id, { force: flags.force, paths: pathsAsMeant(given, view) });
  const { undone, files, unrestorable, unsure } = result;
  // `last` is the newest run in any folder, which may not be the one that was meant.
  if (reference === "last" && !isWithin(invocation.terminal.cwd, view.workspace)) {
    err.line(toned("warning", `The last run worked in another folder: ${view.workspace}`));
  }

  const but = unrestorable.length > 0 ? `, but for ${count(unrestorable.length, "path")}` : "";
  const again = ["agentcore undo", id, ...given.map(plainShellWord)].join(" ");
  const summary = undone
    ? `Undone${but}. To bring it back: ${again}`
    : `The changes of run ${id}${given.length > 0 ? " to these paths" : ""} are back${but}.`;
  if (flags.json) out.json({ id, ...result });
  else if (files.length === 0) out.line(but ? "Nothing was restored." : `Run ${id} left nothing to restore.`);
  else out.lines([...describeChanges(withCachesFolded(files), SHOWN_FILES), summary]);
  err.lines(unsure.slice(0, SHOWN_FILES).map(({ path, reason }) => toned("warning", `Unsure: ${path} (${reason})`)));
  if (unsure.length > SHOWN_FILES) err.line(`… and ${unsure.length - SHOWN_FILES} more, which --json lists.`);
  err.lines(unrestorable.map(({ path, reason }) => toned("warning", `Not restored: ${path} (${reason})`)));
  return unrestorable.length > 0 ? EXIT.failed : EXIT.done;
}
