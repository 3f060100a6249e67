import { toneOfPatchLine } from "../../protocol/describe_entry.ts";
import { resolveRun } from "../../service/queries.ts";
import { diffRun } from "../../service/undo.ts";
import type { Invocation } from "../invocation.ts";
import { toned } from "../output.ts";

export default async function diff(invocation: Invocation): Promise<void> {
  const { terminal: { out, err }, args: [reference = ""], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRun(service, reference);
  const { files, patch } = await diffRun(service, id);
  if (flags.json) return out.json({ id, files, patch });
  if (!patch) return err.line(`Run ${id} changed no files.`);
  if (!out.isTerminal) return out.verbatim(patch);
  out.lines(patch.trimEnd().split("\n").map((line) => toned(toneOfPatchLine(line), line)));
}
