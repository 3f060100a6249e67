import { resolveRun } from "../../service/queries.ts";
import { type RewindOptions, rewindRun } from "../../service/rewind.ts";
import type { OutputFlags } from "../flags.ts";
import { exitStatusOf, type Invocation } from "../invocation.ts";
import { present, printOutcome } from "../present.ts";

export default async function rewind(
  invocation: Invocation<OutputFlags & Omit<RewindOptions, "node">>,
): Promise<number> {
  const { args: [reference = "", node = ""], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRun(service, reference);
  const view = await present(invocation, (watch) => rewindRun(service, id, { ...flags, node }, watch));
  await printOutcome(invocation, view);
  return exitStatusOf(view);
}
