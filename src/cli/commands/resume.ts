import { type ResumeOptions, resumeRun } from "../../service/control.ts";
import { resolveRun } from "../../service/queries.ts";
import type { OutputFlags } from "../flags.ts";
import { exitStatusOf, type Invocation } from "../invocation.ts";
import { present, printOutcome } from "../present.ts";

export default async function resume(invocation: Invocation<OutputFlags & ResumeOptions>): Promise<number> {
  const { args: [reference = ""], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRun(service, reference);
  const view = await present(invocation, (watch) => resumeRun(service, id, flags, watch));
  await printOutcome(invocation, view);
  return exitStatusOf(view);
}
