import { explainFileError } from "../../config/text_file.ts";
import { InputError } from "../../protocol/errors.ts";
import type { Entry } from "../../protocol/events.ts";
import { resultOf } from "../../protocol/run_result.ts";
import { count } from "../../protocol/text.ts";
import { readEntries, resolveRun } from "../../service/queries.ts";
import { replayRun } from "../../service/replay.ts";
import type { Service } from "../../service/service.ts";
import { parseTrace } from "../../service/trace.ts";
import { EXIT, type Invocation } from "../invocation.ts";
import { toned } from "../output.ts";

export default async function replay(invocation: Invocation): Promise<number> {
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
  const text = await Deno.readTextFile(reference).catch((error) => {
    throw new InputError(`Cannot read the trace ${reference}: ${explainFileError(error)}.`);
  });
  return parseTrace(text, reference);
}
