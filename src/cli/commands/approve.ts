import type { Answer, Approval } from "../../protocol/approval.ts";
import type { Args } from "../../protocol/conversation.ts";
import { nextStep } from "../../protocol/describe_entry.ts";
import { InputError } from "../../protocol/errors.ts";
import { resultOf } from "../../protocol/run_result.ts";
import { openApprovals, type RunView } from "../../protocol/run_view.ts";
import { answerApproval, continueRun, type ResumeOptions } from "../../service/control.ts";
import { resolveRun, viewRun } from "../../service/queries.ts";
import { checkConsent } from "../../service/start.ts";
import type { OutputFlags } from "../flags.ts";
import { EXIT, exitStatusOf, type Invocation } from "../invocation.ts";
import { present, printOutcome } from "../present.ts";

type Flags = OutputFlags & ResumeOptions & {
  skip?: boolean;
  always?: boolean;
  done?: boolean;
  args?: Args;
  project?: string;
};

export default async function approve(invocation: Invocation<Flags>): Promise<number> {
  const { terminal, args: [reference = "", node], flags } = invocation;
  const service = await invocation.service();
  const id = resolveRun(service, reference);
  await checkConsent(service, flags);
  await answerApproval(service, id, chooseApproval(viewRun(service, id), node).id, answerOf(flags));

  const view = await present(invocation, (watch) => continueRun(service, id, flags, watch));
  if (view) {
    await printOutcome(invocation, view);
    return exitStatusOf(view);
  }
  terminal.err.line(`Answered. Run ${id} goes on in the process that owns it.`);
  if (flags.json) terminal.out.json(resultOf(viewRun(service, id)));
  return EXIT.done;
}

function answerOf({ skip, always, done, args, project }: Flags): Answer {
  return { decision: skip ? "skip" : always ? "always" : done ? "done" : "approve", args, choice: project };
}

/** Never guesses among several: each is a different action. */
function chooseApproval(view: RunView, node: string | undefined): Approval {
  const open = openApprovals(view);
  if (open.length === 0) {
    throw new InputError(`Run ${view.id} is ${view.status} and waits for nothing. ${nextStep(view) ?? ""}`);
  }
  const chosen = node === undefined ? open.length === 1 && open[0] : open.find((approval) => approval.node === node);
  if (chosen) return chosen;
  const waiting = open.map((approval) => approval.node ?? `its ${approval.card.kind} card`).join(", ");
  const problem = node === undefined ? "Name the node to answer" : `Node "${node}" does not wait`;
  throw new InputError(`${problem}. Run ${view.id} waits at: ${waiting}.`);
}
