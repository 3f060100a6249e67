import { decode } from "../../base/decode.ts";
import { InputError } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { explainFileError } from "../../base/text_file.ts";
import type { Entry } from "../../protocol/events.ts";
import { resultOf } from "../../protocol/run_result.ts";
import { parseTrace, readEntries, resolveRun } from "../../service/history.ts";
import { replayRun } from "../../service/replay.ts";
import type { Service } from "../../service/service.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { toned } from "../output.ts";

export default function define(command: CliCommand): void {
  command.examples("replay trace.jsonl").handle(replay).jsonFlag()
    .argument("<run|file>", "a run, or a file from `export`");
}

async function replay(invocation: CliInvocation): Promise<number> {
  const { terminal: { out, err }, args: [reference = ""], flags } = invocation;
  const service = await invocation.service();
  const { view, steps, divergence } = await replayRun(service, await recordingOf(service, reference));

  if (flags.json) out.json({ ...resultOf(view), replay: { steps, divergence: divergence ?? null } });
  else if (view.stop?.answer) out.line(view.stop.answer);
  if (divergence) err.line(toned("bad", view.stop?.error ?? ""));
  else err.line(toned("good", `The replay matches the recording: ${count(steps, "step")}, ending ${view.status}.`));
  return divergence ? EXIT.failed : EXIT.done;
}

async function recordingOf(service: Service, reference: string): Promise<Entry[]> {
  const isFile = /[./]/.test(reference) ||
    reference !== "last" && await Deno.stat(reference).then((info) => info.isFile, () => false);
  if (!isFile) return readEntries(service, resolveRun(service, reference));
  const bytes = await Deno.readFile(reference).catch((error) => {
    throw new InputError(`Cannot read the trace ${reference}: ${explainFileError(error)}.`);
  });
  const text = decode(bytes);
  if (typeof text !== "string") {
    throw new InputError(`Cannot read the trace ${reference}:${text.line}: ${text.message}.`);
  }
  return parseTrace(text, reference);
}
