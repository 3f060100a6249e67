import { InputError } from "../../base/errors.ts";
import { explainFileError } from "../../base/text_file.ts";
import { exportTrace, resolveRun } from "../../service/history.ts";
import type { CliCommand, CliInvocation } from "../command.ts";

export default function define(command: CliCommand): void {
  command.examples("export last trace.jsonl").handle(exportRun).runArgument()
    .argument("[file]", "where to write it (default: standard output)");
}

async function exportRun(invocation: CliInvocation): Promise<void> {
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
