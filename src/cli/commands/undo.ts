import { resolveRun } from "../../service/queries.ts";
import { undoRun } from "../../service/undo.ts";
import { EXIT, type Invocation } from "../invocation.ts";
import { toned } from "../output.ts";
import { changeLines } from "../report.ts";

export default async function undo(invocation: Invocation<{ json?: boolean; force?: boolean }>): Promise<number> {
  const { terminal: { out, err }, args: [reference = ""], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRun(service, reference);
  const result = await undoRun(service, id, { force: flags.force });
  const { undone, files, unrestorable } = result;

  const closing = undone ? `Undone. To bring it back: agentcore undo ${id}` : `The changes of run ${id} are back.`;
  if (flags.json) out.json({ id, ...result });
  else if (files.length === 0) out.line(`Run ${id} left nothing to restore.`);
  else out.lines([...changeLines(files), closing]);
  err.lines(unrestorable.map(({ path, reason }) => toned("warning", `Not restored: ${path} (${reason})`)));
  return unrestorable.length > 0 ? EXIT.failed : EXIT.done;
}
