import { resolveRun } from "../../service/history.ts";
import { type ResumeOptions, resumeRun } from "../../service/runs.ts";
import type { CliCommand, CliInvocation, OutputFlags } from "../command.ts";
import { present, printOutcome } from "../present.ts";
import { addDrivingFlags } from "../run_flags.ts";

export default function define(command: CliCommand): void {
  addDrivingFlags(command.examples("resume last --budget 5").handle(resume).runArgument());
}

async function resume(invocation: CliInvocation<OutputFlags & ResumeOptions>): Promise<number> {
  const { args: [reference = ""], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRun(service, reference);
  const view = await present(invocation, (watch) => resumeRun(service, id, flags, watch));
  return printOutcome(invocation, view);
}
