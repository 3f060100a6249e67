import { resolveRun } from "../../service/history.ts";
import { type RewindOptions, rewindRun } from "../../service/rewind.ts";
import type { CliCommand, CliInvocation, OutputFlags } from "../command.ts";
import { jsonObject } from "../flags.ts";
import { present, printOutcome } from "../present.ts";
import { addDrivingFlags } from "../run_flags.ts";

export default function define(command: CliCommand): void {
  command.examples('rewind last summary --prompt "Be brief: {{total}}"').handle(rewind).runArgument()
    .argument("<node>", "the node to go back to")
    .option("--args <json>", "change these of its arguments", jsonObject)
    .option("--tool <name>", "call this tool instead")
    .option("--prompt <text>", "use this prompt instead")
    .option("--force", "overwrite files that were changed since");
  addDrivingFlags(command);
}

async function rewind(invocation: CliInvocation<OutputFlags & Omit<RewindOptions, "node">>): Promise<number> {
  const { args: [reference = "", node = ""], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRun(service, reference);
  const view = await present(invocation, (watch) => rewindRun(service, id, { ...flags, node }, watch));
  return printOutcome(invocation, view);
}
