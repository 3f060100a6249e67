import { Option } from "commander";
import { InputError } from "../../base/errors.ts";
import type { Answer, Approval } from "../../protocol/approval.ts";
import type { Args } from "../../protocol/conversation.ts";
import { nextStep } from "../../protocol/describe_entry.ts";
import { resultOf } from "../../protocol/run_result.ts";
import { openApprovals, type RunView } from "../../protocol/run_view.ts";
import { resolveRun, viewRun } from "../../service/history.ts";
import { answerApproval, checkAllowed, continueRun, type ResumeOptions } from "../../service/runs.ts";
import { type CliCommand, type CliInvocation, EXIT, type OutputFlags } from "../command.ts";
import { jsonObject } from "../flags.ts";
import { present, printOutcome } from "../present.ts";
import { addDrivingFlags } from "../run_flags.ts";

type ApproveFlags = OutputFlags & ResumeOptions & {
  skip?: boolean;
  always?: boolean;
  done?: boolean;
  args?: Args;
  project?: string;
  answer?: string;
};

export default function define(command: CliCommand): void {
  command.examples(`approve last --args '{"path": "old.txt"}'`).handle(approve).runArgument()
    .argument("[node]", "the node to answer, if several wait")
    .addOption(new Option("--skip", "refuse").conflicts(["args", "always", "done"]))
    .option("--args <json>", "approve with these arguments changed", jsonObject)
    .option("--always", "let direct tasks write in this folder from now on")
    .addOption(new Option("--done", "say that a call of unknown outcome did its work").conflicts(["args", "always"]))
    .addOption(new Option("--answer <text>", "answer a question").conflicts(["skip", "args", "always", "done"]))
    .option("--project <name>", "choose among the projects that fit the task");
  addDrivingFlags(command);
}

async function approve(invocation: CliInvocation<ApproveFlags>): Promise<number> {
  const { terminal, args: [reference = "", node], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRun(service, reference);
  await checkAllowed(service, flags);
  await answerApproval(service, id, chooseApproval(viewRun(service, id), node).id, answerOf(flags));

  const view = await present(invocation, (watch) => continueRun(service, id, flags, watch));
  if (view) return printOutcome(invocation, view);
  terminal.err.line(`Answered. Run ${id} goes on in the process that owns it.`);
  if (flags.json) terminal.out.json(resultOf(viewRun(service, id)));
  return EXIT.done;
}

function answerOf({ skip, always, done, args, project, answer }: ApproveFlags): Answer {
  return {
    decision: skip ? "skip" : always ? "always" : done ? "done" : "approve",
    args,
    choice: project,
    text: answer,
  };
}

/** It never guesses among several approvals, because each allows a different action. */
function chooseApproval(view: RunView, node: string | undefined): Approval {
  const open = openApprovals(view);
  if (open.length === 0) {
    throw new InputError(`Run ${view.id} is ${view.status} and waits for nothing. ${nextStep(view) ?? ""}`.trim());
  }
  const chosen = node === undefined ? open.length === 1 && open[0] : open.find((approval) => approval.node === node);
  if (chosen) return chosen;
  const waiting = open.map((approval) => approval.node ?? `its ${approval.card.kind} card`).join(", ");
  const problem = node === undefined ? "Name the node to answer" : `Node "${node}" does not wait`;
  throw new InputError(`${problem}. Run ${view.id} waits at: ${waiting}.`);
}
