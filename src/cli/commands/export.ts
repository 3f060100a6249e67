import { explainFileError } from "../../config/text_file.ts";
import { InputError } from "../../protocol/errors.ts";
import { resolveRun } from "../../service/queries.ts";
import { exportTrace } from "../../service/trace.ts";
import type { Invocation } from "../invocation.ts";

export default async function exportRun(invocation: Invocation): Promise<void> {
  const { terminal: { out, err }, args: [reference = "", file] } = invocation;
  const service = await invocation.service();
  const trace = await exportTrace(service, resolveRun(service, reference));
  if (file === undefined) return out.verbatim(trace);
  await Deno.writeTextFile(file, trace, { createNew: true, mode: 0o600 }).catch((error) => {
    const reason = error instanceof Deno.errors.AlreadyExists ? "it exists already" : explainFileError(error);
    throw new InputError(`Cannot write ${file}: ${reason}.`);
  });
  err.line(`Wrote ${file}. Secrets are redacted, but it holds what the run read and wrote.`);
}
