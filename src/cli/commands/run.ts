import { resolve } from "node:path";
import { decodeText, readText } from "../../config/load.ts";
import { checkSize } from "../../config/text_file.ts";
import { InputError } from "../../protocol/errors.ts";
import { RunRequest } from "../../protocol/request.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { resumeRun } from "../../service/control.ts";
import { readPlan, startRun } from "../../service/start.ts";
import type { OutputFlags } from "../flags.ts";
import { exitStatusOf, type Invocation } from "../invocation.ts";
import { present, printOutcome } from "../present.ts";

export type RunFlags = OutputFlags & { plan?: string; file?: string[]; param?: Record<string, string> };

export default async function run(invocation: Invocation<RunFlags>): Promise<number> {
  const service = await invocation.service();
  const request = await readRequest(invocation);
  let view = await present(invocation, (watch) => startRun(service, request, watch));
  if (await gotFirstModel(invocation, view)) {
    view = await present(invocation, (watch) => resumeRun(service, view.id, {}, watch));
  }
  await printOutcome(invocation, view);
  return exitStatusOf(view);
}

/** `values` are the names that a plan's references may use beside those of nodes. */
export async function readRequest(invocation: Invocation<RunFlags>, values?: string[]): Promise<RunRequest> {
  const { args, flags: { plan: path } } = invocation;
  const typed = args.join(" ");
  const task = typed === "-" ? await readStandardInput("the task") : typed;
  const request = { ...requestOf(invocation), task: task.trim() || undefined };
  if (path === undefined) return request;
  const [text, name] = path === "-"
    ? [await readStandardInput("the plan"), "stdin"]
    : [readText(path, "the plan"), path];
  return { ...request, plan: await readPlan(await invocation.service(), text, name, values) };
}

/** The flags have the names of the request's fields, and the schema drops those that are only about output. */
export function requestOf({ terminal, flags }: Invocation<RunFlags>): RunRequest {
  const files = flags.file?.map((file) => resolve(terminal.cwd, file));
  if ("workspace" in flags && flags.workspace === "") throw new InputError("--workspace needs a folder.");
  return RunRequest.parse({ ...flags, plan: undefined, cwd: terminal.cwd, files, params: flags.param }, {
    jitless: true,
  });
}

async function gotFirstModel({ terminal, service }: Invocation, view: RunView): Promise<boolean> {
  if (!view.stop?.badInput || !terminal.attended) return false;
  const [{ failedForNoModel }, { offerPull }] = await Promise.all([
    import("../../service/models.ts"),
    import("../pull.ts"),
  ]);
  return failedForNoModel(view) && await offerPull(terminal, await service());
}

async function readStandardInput(what: string): Promise<string> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  for await (const chunk of Deno.stdin.readable) {
    checkSize(size += chunk.length, what);
    chunks.push(chunk);
  }
  return decodeText(await new Blob(chunks).bytes(), what);
}
