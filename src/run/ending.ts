/** However a run stops, whether by a result, a card, a cap or a signal, it comes to an `Ending` here. */
import { BudgetError, InputError, messageOf } from "../base/errors.ts";
import type { Ending, RunStatus } from "../protocol/events.ts";
import { isToolNode } from "../protocol/plan.ts";
import type { ToolNeed } from "../tools/tool.ts";
import { answered, Waiting } from "./approvals.ts";
import type { Run } from "./run.ts";
import { givenPlan } from "./task.ts";

/** The reason with which a run's signal is aborted from outside. */
export class Stopped extends Error {
  constructor(readonly status: RunStatus, message: string) {
    super(message);
  }
}

export interface Stop {
  ending: Ending;
  /** The cards that the run parked on, if it did. */
  waiting?: Waiting;
}

/** A card unwinds the stages. If a person is at hand, they run again once it is answered. Otherwise the run parks. */
export async function untilStopped(run: Run, stages: (run: Run) => Promise<Ending>): Promise<Stop> {
  try {
    await run.service.loadTools(toolNeedOf(run));
    await run.spans.recover();
    while (true) {
      try {
        return { ending: await stages(run) };
      } catch (error) {
        if (!(error instanceof Waiting && run.control.attended)) throw error;
        // The workspace is given back, but the sandbox and MCP servers stay, since a server may hold state.
        await run.spans.pause();
        await answered(run.steps, error, run.signal);
      }
    }
  } catch (error) {
    const cause = run.signal.aborted ? run.signal.reason : error;
    return { ending: { ...endingOf(run, cause), early: true }, waiting: cause instanceof Waiting ? cause : undefined };
  }
}

function endingOf({ service }: Run, cause: unknown): Ending {
  const error = messageOf(cause);
  if (cause instanceof Waiting) return { status: "waiting" };
  if (cause instanceof Stopped) return { status: cause.status, error };
  if (cause instanceof BudgetError) return { status: "budget", error, budgetOf: cause.run, answer: cause.report };
  if (cause instanceof InputError) return { status: "failed", error, badInput: true };
  const showsStack = service.settings.env.AGENTCORE_DEBUG && cause instanceof Error;
  return { status: "failed", error: showsStack ? cause.stack : error };
}

/** An MCP server is started to list its tools only if the plan names one of them, or a model will choose among all. */
function toolNeedOf({ task, view, options: { ceiling } }: Run): ToolNeed {
  const plan = view.planned?.plan ?? givenPlan(task);
  const modelChooses = plan?.nodes.some((node) => !isToolNode(node) && !node.tools) ?? task.kind !== "command";
  return { named: JSON.stringify([plan, ceiling?.tools]), any: modelChooses && !ceiling?.tools };
}
