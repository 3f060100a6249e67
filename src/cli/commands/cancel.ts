import { nextStep } from "../../protocol/describe_entry.ts";
import { resultOf } from "../../protocol/run_result.ts";
import { resolveRun } from "../../service/history.ts";
import { cancelRun } from "../../service/runs.ts";
import type { CliCommand, CliInvocation } from "../command.ts";

export default function define(command: CliCommand): void {
  command.examples("cancel last").handle(cancel).runArgument().jsonFlag();
}

async function cancel({ args: [reference = ""], service, result }: CliInvocation): Promise<void> {
  const view = await cancelRun(await service(), resolveRun(await service(), reference));
  const outcome = view.status === "cancelled"
    ? `is cancelled. ${nextStep(view)}`
    : `had already ended: ${view.status}.`;
  result(resultOf(view), `Run ${view.id} ${outcome}`);
}
