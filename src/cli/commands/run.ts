import { Option } from "commander";
import { InputError } from "../../base/errors.ts";
import type { RunRequest } from "../../protocol/request.ts";
import { inPlaceOf, lastRunIn } from "../../service/chat.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { readPipedText } from "../piped_text.ts";
import { presentNewRun, printOutcome } from "../present.ts";
import { addCommandFlags, addRunFlags, readRequest, type RunFlags } from "../run_flags.ts";

type Invocation = CliInvocation<RunFlags & { continue?: boolean }>;

export default function define(command: CliCommand): void {
  command.examples('run "total the amounts in sales.csv by region and write totals.csv"').handle(run)
    .argument("[task...]", "what to do, or - to read that from standard input");
  addCommandFlags(command)
    .addOption(new Option("-c, --continue", "follow up the last run in this workspace").conflicts("after"))
    .option("--after <run>", "follow up this run");
  addRunFlags(command);
}

async function run(invocation: Invocation): Promise<number> {
  const request = await withPipedText(invocation);
  const service = await invocation.service();
  const after = invocation.flags.continue ? await lastRunIn(service, request) : request.after;
  const view = await presentNewRun(invocation, inPlaceOf(service, { ...request, after }));
  return printOutcome(invocation, view);
}

/** The request, with whatever is piped in as its payload. */
async function withPipedText(invocation: Invocation): Promise<RunRequest> {
  const { terminal, args, flags } = invocation;
  const insists = flags.file?.includes("-") ?? false;
  const inputIsTaken = args.join(" ") === "-" || flags.plan === "-";
  if (insists && inputIsTaken) {
    throw new InputError("Standard input can be read only once. Leave out one of the two -.");
  }
  const request = await readRequest({
    ...invocation,
    flags: { ...flags, file: flags.file?.filter((path) => path !== "-") },
  });
  // A plan or a command is often run in a script's loop, whose input is not meant for it.
  const mayBePiped = !inputIsTaken && request.task !== undefined && request.command === undefined;
  return insists || mayBePiped ? { ...request, payload: await readPipedText(terminal, { insists }) } : request;
}
