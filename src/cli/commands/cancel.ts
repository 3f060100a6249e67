import { nextStep } from "../../protocol/describe_entry.ts";
import { resultOf } from "../../protocol/run_result.ts";
import { cancelRun } from "../../service/control.ts";
import { resolveRun } from "../../service/queries.ts";
import type { Invocation } from "../invocation.ts";

export default async function cancel(invocation: Invocation): Promise<void> {
  const { terminal: { out }, args: [reference = ""], flags } = invocation;
  const service = await invocation.service();
  const view = await cancelRun(service, resolveRun(service, reference));
  if (flags.json) out.json(resultOf(view));
  else if (view.status === "cancelled") out.line(`Run ${view.id} is cancelled. ${nextStep(view)}`);
  else out.line(`Run ${view.id} had already ended: ${view.status}.`);
}
