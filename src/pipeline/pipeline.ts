import type { EventOf, Stage } from "../protocol/events.ts";
import { audit } from "./audit/audit.ts";
import { endIfUnchanged } from "./change.ts";
import { classify } from "./classify/classify.ts";
import { execute } from "./execute.ts";
import { type Execution, openExecution } from "./execution.ts";
import { approvePlan, makePlan } from "./plan/plan.ts";
import { repair } from "./audit/repair.ts";
import type { Run } from "./run.ts";

export type Ending = Omit<EventOf<"run.stopped">, "type">;

const MAX_REPAIRS = 2;

/** The whole course of a run. It is called again from the top after every pause, and finished steps cost nothing. */
export async function runPipeline(run: Run): Promise<Ending> {
  await enter(run, "classify");
  const task = await classify(run);

  await enter(run, "plan");
  const planned = await makePlan(run, task);
  if ("error" in planned) return { status: "failed", ...planned };
  if (run.view.request.dryRun) return { status: "planned" };
  if (!await approvePlan(run, planned)) return { status: "cancelled", error: "The plan was declined." };

  await using execution = openExecution(run, planned, task.hard);
  const ending = await executeAndAudit(execution);
  if (ending.status === "done") await enter(run, "deliver");
  return ending;
}

async function executeAndAudit(execution: Execution): Promise<Ending> {
  const { run } = execution;
  const nodes = [...execution.planned.plan.nodes];
  const { unlessUnchanged } = run.view.request.pinned ?? {};
  if (unlessUnchanged) {
    await enter(run, "execute");
    const ending = await endIfUnchanged(execution, unlessUnchanged);
    if (ending) return ending;
  }

  let repairs = 0;
  for (let round = 1;; round++) {
    await enter(run, "execute", round);
    const executed = await execute(execution, nodes);
    const { answer, failure, repairable } = executed;
    if (failure && (!repairable || run.view.request.audit === false)) return { status: "failed", answer, ...failure };
    if (run.view.request.audit === false) return { status: "done", answer };

    await enter(run, "audit", round);
    const { unjudged, ...verdict } = await audit(execution, round, executed);
    if (verdict.verdict !== "fail") return { status: "done", answer, audit: verdict };

    const node = repairs < MAX_REPAIRS && !unjudged && await repair(execution, round, answer, verdict);
    if (node) {
      nodes.push(node);
      repairs++;
    } else if (run.steps.resumedAfter(`audit/${round}`, "failed")) {
      repairs = 0;
    } else {
      return {
        status: "failed",
        answer,
        audit: verdict,
        ...unjudged ?? { error: `The audit failed: ${verdict.findings[0]}` },
      };
    }
  }
}

function enter(run: Run, stage: Stage, round = 1): Promise<void> {
  return run.steps.append({ type: "stage.started", stage }, { key: stageKey(stage, round) });
}

export function stageKey(stage: Stage, round = 1): string {
  return `stage/${stage}/${round}`;
}
