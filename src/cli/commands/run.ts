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
  const { args, flags } = invocation;
  const service = await invocation.service();
  const typed = args.join(" ");
  const task = typed === "-" ? await readStandardInput("the task") : typed;
  const planText = flags.plan === "-"
    ? await readStandardInput("the plan")
    : flags.plan && readText(flags.plan, "the plan");
  const plan = planText === undefined
    ? undefined
    : await readPlan(service, planText, flags.plan === "-" ? "stdin" : flags.plan ?? "");
  const request = { ...requestOf(invocation), task: task.trim() || undefined, plan };

  let view = await present(invocation, (watch) => startRun(service, request, watch));
  if (await gotFirstModel(invocation, view)) {
    view = await present(invocation, (watch) => resumeRun(service, view.id, {}, watch));
  }
  printOutcome(invocation, view);
  return exitStatusOf(view);
}

/** The flags have the names of the request's fields, and the schema drops those that are only about output. */
export function requestOf({ terminal, flags }: Invocation<RunFlags>): RunRequest {
  const files = flags.file?.map((file) => resolve(terminal.cwd, file));
  if ("workspace" in flags && flags.workspace === "") throw new InputError("--workspace needs a folder.");
  return RunRequest.parse({ ...flags, plan: undefined, cwd: terminal.cwd, files, params: flags.param });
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
